package web

import (
	"github.com/evidencelog/evidencelog/internal/plans"
	"github.com/evidencelog/evidencelog/statement"
)

const (
	maxPlans    = 10  // on one page
	maxPlanRuns = 100 // counted for each
)

// A planRow is a plan and how far it has been kept.
type planRow struct {
	Item *item
	plans.Progress
	Partial bool // it has more runs than were counted
}

// broken is never so on a partial count, or for a promise that is void.
func (p planRow) broken() bool { return p.Overdue && !p.Partial && !p.Item.Void }

func (p planRow) State() mark {
	switch {
	case p.Kept():
		return mark{Tone: "good", Text: "kept"}
	case p.broken():
		return mark{Tone: "bad", Text: "broken"}
	case p.Partial:
		return mark{Text: "not counted in full"}
	case p.Item.Void:
		return mark{Text: "not binding"}
	}
	return mark{Tone: "info", Text: "under way"}
}

type planList struct {
	Rows []planRow
	More string // the link to older plans, if there may be any
}

func (v *visit) plans(f statement.Filter) (l planList, err error) {
	f.Kind = statement.KindPlan
	found, err := v.newest(maxPlans, f)
	if err != nil {
		return l, err
	}
	for _, it := range found.Items {
		row, err := v.track(it)
		if err != nil {
			return l, err
		}
		l.Rows = append(l.Rows, row)
	}
	if found.Partial() {
		l.More = entriesLink(f)
	}
	return l, nil
}

func (v *visit) track(plan *item) (planRow, error) {
	logged, err := v.newest(maxPlanRuns, statement.Filter{ID: plan.Statement.ID, Issuer: plan.Statement.Issuer, Kind: statement.KindBundle})
	tracker := plans.Track(plan.Statement)
	for _, run := range logged.Items {
		if !run.Void {
			tracker.Add(run.Statement)
		}
	}
	return planRow{plan, tracker.Progress(v.now), logged.Partial()}, err
}

// planOf returns the plan that an entry is, or is a run of, or nil.
func (v *visit) planOf(it *item) (*planRow, error) {
	if it.Kind() == statement.KindBundle && it.Statement.Bundle.Plan != "" {
		found, err := v.newest(1, statement.Filter{ID: it.Statement.Bundle.Plan, Issuer: it.Statement.Issuer, Kind: statement.KindPlan})
		if err != nil || len(found.Items) == 0 {
			return nil, err
		}
		it = found.Items[0]
	}
	if it.Kind() != statement.KindPlan {
		return nil, nil
	}
	row, err := v.track(it)
	return &row, err
}
