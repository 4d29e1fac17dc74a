package tiles

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
)

var errBeyondTree = fmt.Errorf("beyond the tree: %w", fs.ErrNotExist)

// LeafHash returns the hash of the leaf at index.
func (t *Tree) LeafHash(ctx context.Context, index uint64) (Hash, error) {
	if index >= t.size {
		return Hash{}, errBeyondTree
	}
	hashes, err := t.nodes(ctx, []compact.NodeID{{Index: index}})
	if err != nil {
		return Hash{}, err
	}
	return hashes[0], nil
}

// RootAt returns the root that the tree had at an earlier size, or has now.
func (t *Tree) RootAt(ctx context.Context, size uint64) (Hash, error) {
	switch {
	case size > t.size:
		return Hash{}, errBeyondTree
	case size == 0:
		return Hash(rfc6962.DefaultHasher.EmptyRoot()), nil
	}
	hashes, err := t.nodes(ctx, compact.RangeNodes(0, size, nil))
	if err != nil {
		return Hash{}, err
	}
	slices.Reverse(hashes)
	return join(hashes), nil
}

// InclusionProof returns the path from a leaf to the root that the tree had at size.
func (t *Tree) InclusionProof(ctx context.Context, index, size uint64) ([]Hash, error) {
	return t.path(ctx, proof.Inclusion, index, size)
}

// ConsistencyProof returns the proof that the tree at newSize extends the tree at oldSize.
func (t *Tree) ConsistencyProof(ctx context.Context, oldSize, newSize uint64) ([]Hash, error) {
	return t.path(ctx, proof.Consistency, oldSize, newSize)
}

func (t *Tree) path(ctx context.Context, plan func(from, size uint64) (proof.Nodes, error), from, size uint64) ([]Hash, error) {
	if size > t.size {
		return nil, errBeyondTree
	}
	nodes, err := plan(from, size)
	if err != nil {
		return nil, err
	}
	hashes, err := t.nodes(ctx, nodes.IDs)
	if err != nil {
		return nil, err
	}
	if _, begin, end := nodes.Ephem(); begin < end {
		hashes = slices.Replace(hashes, begin, end, join(hashes[begin:end]))
	}
	return hashes, nil
}

// join hashes neighbouring subtrees, given from right to left, into one.
func join(hashes []Hash) Hash {
	h := hashes[0]
	for _, left := range hashes[1:] {
		h = nodeHash(left, h)
	}
	return h
}

// nodes returns the hashes of complete nodes within the tree.
func (t *Tree) nodes(ctx context.Context, ids []compact.NodeID) (hashes []Hash, err error) {
	hashes = make([]Hash, len(ids))
	var s *subtree
	var held Tile
	for i, id := range ids {
		h := id.Level % height
		if tile := (Tile{Level: int(id.Level / height), Index: id.Index >> (height - h)}); s == nil || tile != held {
			if s, err = t.subtree(ctx, tile.Level, tile.Index); err != nil {
				return nil, err
			}
			held = tile
		}
		hashes[i] = s.node(h, id.Index%(Width>>h))
	}
	return hashes, nil
}
