package ledger

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/evidencelog/evidencelog/statement"
)

// OwnLeaf returns a leaf that the log writes itself, whose body is a
// [*statement.Genesis] or a [*statement.Seal].
func OwnLeaf(body any) ([]byte, error) {
	kind := statement.KindGenesis
	if _, ok := body.(*statement.Seal); ok {
		kind = statement.KindSeal
	}
	payload, err := json.Marshal(body)
	if err == nil {
		err = (*jsontext.Value)(&payload).Format(jsontext.ReorderRawObjects(true))
	}
	if err != nil {
		return nil, err
	}
	return (&statement.Leaf{Envelope: statement.Envelope{Kind: kind, Payload: payload}}).Bytes(), nil
}
