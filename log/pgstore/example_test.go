package pgstore_test

import (
	"fmt"

	"github.com/evidencelog/evidencelog/log/pgstore"
)

// Pass the URL to [pgstore.Open], and show or save it only like this.
func Example() {
	fmt.Println(pgstore.WithoutPassword("postgres://log:secret@db1.example,db2.example/evidence"))
	// Output: postgres://log@db1.example,db2.example/evidence <nil>
}
