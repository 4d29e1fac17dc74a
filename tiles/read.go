package tiles

import (
	"context"
	"iter"
)

// readAhead is how many entry bundles Leaves fetches while one is being used.
const readAhead = 3

// Read returns the checked bytes of a tile or an entry bundle, at any width
// that the tree holds. For any other, the error wraps [io/fs.ErrNotExist].
func (t *Tree) Read(ctx context.Context, tile Tile) ([]byte, error) {
	if !tile.Within(t.size) {
		return nil, errBeyondTree
	}
	if tile.Level != Entries {
		s, err := t.subtree(ctx, tile.Level, tile.Index)
		if err != nil {
			return nil, err
		}
		return s.bytes(tile.Width), nil
	}
	leaves, data, err := t.entries(ctx, tile.Index)
	if err != nil {
		return nil, err
	}
	size := 0
	for _, leaf := range leaves[:tile.Width] {
		size += 2 + len(leaf)
	}
	return data[:size], nil
}

// Leaves returns the checked leaves from index from up to, but not including,
// index to. An error ends the sequence, after every leaf before the fault.
func (t *Tree) Leaves(ctx context.Context, from, to uint64) iter.Seq2[[]byte, error] {
	type fetched struct {
		leaves [][]byte
		err    error
	}
	return func(yield func([]byte, error) bool) {
		if to > t.size {
			yield(nil, errBeyondTree)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		var queue []chan fetched
		defer func() { // so that the source is not in use once the loop has ended
			cancel()
			for _, result := range queue {
				<-result
			}
		}()
		for next := from / Width; from < to; {
			for ; len(queue) <= readAhead && next*Width < to; next++ {
				result := make(chan fetched, 1)
				queue = append(queue, result)
				go func(index uint64) {
					leaves, _, err := t.entries(ctx, index)
					result <- fetched{leaves, err}
				}(next)
			}
			got := <-queue[0]
			queue = queue[1:]
			for i := from % Width; i < uint64(len(got.leaves)) && from < to; i, from = i+1, from+1 {
				if !yield(got.leaves[i], nil) {
					return
				}
			}
			if got.err != nil {
				yield(nil, got.err)
				return
			}
		}
	}
}

// entries returns an entry bundle's leaves and bytes. With an error it still
// returns the leaves before the first bad one.
func (t *Tree) entries(ctx context.Context, index uint64) (leaves [][]byte, data []byte, err error) {
	hashes, err := t.subtree(ctx, 0, index)
	if err != nil {
		return nil, nil, err
	}
	tile := widest(Entries, index, t.size)
	data, width, err := t.fetch(ctx, tile)
	if err != nil {
		return nil, nil, err
	}
	leaves = make([][]byte, 0, tile.Width)
	rest := data
	for i := range uint64(tile.Width) {
		leaf, after, ok := nextEntry(rest)
		trailing := int(i) == width-1 && len(after) > 0
		if !ok || trailing || LeafHash(leaf) != hashes.node(0, i) {
			return leaves, nil, &MismatchError{Tile: tile, Leaf: index*Width + i}
		}
		leaves, rest = append(leaves, leaf), after
	}
	return leaves, data, nil
}
