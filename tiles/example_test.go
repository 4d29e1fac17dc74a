package tiles_test

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/evidencelog/evidencelog/checkpoint"
	"github.com/evidencelog/evidencelog/tiles"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The checkpoint is trusted, and the folder that holds the tiles is not.
func Example() {
	ctx := context.Background()
	policy := must(checkpoint.ParsePolicy(must(os.ReadFile("../testdata/vectors/policy"))))
	head := must(policy.Open(must(os.ReadFile("../testdata/vectors/log/checkpoint"))))
	folder := func(_ context.Context, t tiles.Tile) ([]byte, error) {
		return os.ReadFile("../testdata/vectors/log/" + t.Path())
	}

	tree := must(tiles.Open(ctx, folder, head.Size, head.Root))
	for leaf, err := range tree.Leaves(ctx, 0, 2) {
		fmt.Printf("%s\n", bytes.Split(must(leaf, err), []byte("\n"))[1])
	}
	fmt.Println(len(must(tree.InclusionProof(ctx, 1, head.Size))), "hashes prove leaf 1")
	// Output:
	// application/vnd.evidencelog.genesis.v1+json
	// application/vnd.evidencelog.key.v1+json
	// 6 hashes prove leaf 1
}
