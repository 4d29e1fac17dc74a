package verifier

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/evidencelog/evidencelog/bundle"
)

// VerifyBundle judges a bundle and the receipt in it, at the time now. It reads
// every file. An error means that it could not, and says nothing about the bundle.
func VerifyBundle(ctx context.Context, b *bundle.Bundle, now time.Time, o Options) (*Verdict, error) {
	j := newJudge(now, o)
	switch receipt, err := b.Receipt(); {
	case err == nil:
		j.read(receipt)
	case errors.Is(err, fs.ErrNotExist):
		j.add(NotLogged, "the bundle has no %s, so nothing shows that it was logged: its issuer gets one with evidence submit", bundle.ReceiptFile)
		j.NotChecked = append(j.NotChecked, CheckIssuerSignature)
	case errors.As(err, new(*bundle.Fault)):
		j.add(MalformedReceipt, "%v", err)
	default:
		return nil, err
	}
	return j.against(ctx, b)
}

// VerifyAgainst judges a document as [Verify] does, and holds it against the
// bundle that it speaks of. It ignores any receipt in the bundle.
//
// An attestation must have the bundle's ID as its evidence_hash, agree with all
// that the manifest says and, if the bundle has scores, give the mean of one.
func VerifyAgainst(ctx context.Context, document []byte, b *bundle.Bundle, now time.Time, o Options) (*Verdict, error) {
	j := newJudge(now, o)
	j.read(document)
	return j.against(ctx, b)
}

// BrokenBundle returns the verdict on a bundle that has a fault which keeps it
// from being opened.
func BrokenBundle(fault *bundle.Fault, now time.Time) *Verdict {
	j := newJudge(now, Options{})
	j.add(BundleMismatch, "%v", fault)
	return j.Verdict
}

func (j *judge) against(ctx context.Context, b *bundle.Bundle) (*Verdict, error) {
	var err error
	if j.Summary, err = b.Check(ctx, j.options.Progress); errors.As(err, new(*bundle.Fault)) {
		for _, fault := range unjoin(err) {
			j.add(BundleMismatch, "%v", fault)
		}
	} else if err != nil {
		return nil, err
	}
	if j.Statement != nil {
		j.compare(b)
	}
	for _, vendor := range j.options.Vendors {
		if b.SignedBy(vendor) {
			j.Vendors = append(j.Vendors, vendor)
		} else {
			j.add(VendorSignature, "%s has no good signature by %s", bundle.SignaturesFile, vendor)
		}
	}
	j.weigh()
	return j.Verdict, nil
}

func (j *judge) compare(b *bundle.Bundle) {
	var differences []string
	switch s := j.Statement; {
	case s.Bundle != nil && s.ID == b.ID():
		if !s.IssuedAt.Equal(b.Manifest.CreatedAt) {
			j.add(BundleMismatch, "the statement's issued_at is not the manifest's created_at")
		}
		if s.Bundle.Summary == nil && b.Manifest.Plan != "" {
			j.add(BundleMismatch, "the manifest names a plan, but only its digest was logged, so the log never counted the run toward that plan")
		} else if s.Bundle.Plan != b.Manifest.Plan {
			j.add(BundleMismatch, "the statement's plan is not the manifest's")
		}
		if j.Summary == nil {
			j.Summary = s.Bundle.Summary
		} else if s.Bundle.Summary != nil {
			differences = summaryDifferences(s.Bundle.Summary, j.Summary)
		}
	case s.Attestation != nil && s.Attestation.Evaluation.EvidenceHash == b.ID():
		if j.Summary != nil {
			differences = attestationDifferences(s, j.Summary)
		}
	case s.Attestation != nil:
		j.add(BundleMismatch, "the attestation's evidence_hash is not the hash of %s", bundle.ManifestFile)
	default:
		j.add(BundleMismatch, "%s is not the one that was signed: it has changed, or the receipt is for something else", bundle.ManifestFile)
	}
	for _, member := range differences {
		j.add(SummaryMismatch, "the bundle's files do not give the %s that the statement claims", member)
	}
}

func unjoin(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	return []error{err}
}
