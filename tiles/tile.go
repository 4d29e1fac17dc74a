// Package tiles reads and grows a Merkle tree in the form of C2SP tlog-tiles.
//
// A [Tile] names a run of up to 256 hashes on one level of the tree, or the
// entry bundle that holds up to 256 leaves. A [Tree] is a tree of known size and
// root. It fetches tiles from a [Source] that it does not trust, and returns
// only leaves, tiles and proofs that it has checked against that root.
package tiles

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

const (
	height = 8

	// Width is the number of hashes in a full tile, and of leaves in a full
	// entry bundle.
	Width = 1 << height

	// Entries is the Level of entry bundles.
	Entries = -1

	// MaxEntrySize is the size of the largest leaf that an entry bundle can hold.
	MaxEntrySize = math.MaxUint16

	maxLevel = 63
)

// Hash is a SHA-256 hash: of a leaf, or of a node of the tree.
type Hash = [32]byte

// A Tile names a tile or an entry bundle.
type Tile struct {
	Level int    // 0 for leaf hashes, more for the levels above, or Entries
	Index uint64 // its place on that level
	Width int    // from 1 to Width; less than Width is a partial tile
}

// Path returns the tile's path below a log's URL, such as "tile/0/x001/234.p/5".
func (t Tile) Path() string {
	level := "entries"
	if t.Level != Entries {
		level = strconv.Itoa(t.Level)
	}
	index := fmt.Sprintf("%03d", t.Index%1000)
	for n := t.Index / 1000; n > 0; n /= 1000 {
		index = fmt.Sprintf("x%03d/%s", n%1000, index)
	}
	if t.Width < Width {
		return fmt.Sprintf("tile/%s/%s.p/%d", level, index, t.Width)
	}
	return "tile/" + level + "/" + index
}

// ParsePath is the inverse of [Tile.Path]. It accepts no other spelling.
func ParsePath(path string) (Tile, error) {
	rest, width, partial := strings.Cut(strings.TrimPrefix(path, "tile/"), ".p/")
	level, index, _ := strings.Cut(rest, "/")

	// A number that fails to parse is caught when the path is spelled again.
	t := Tile{Level: Entries, Width: Width}
	if level != "entries" {
		t.Level, _ = strconv.Atoi(level)
	}
	if partial {
		t.Width, _ = strconv.Atoi(width)
	}
	t.Index, _ = strconv.ParseUint(strings.NewReplacer("x", "", "/", "").Replace(index), 10, 64)
	if t.Level < Entries || t.Level > maxLevel || t.Width < 1 || t.Path() != path {
		return Tile{}, errors.New("not a tile path")
	}
	return t, nil
}

// Within reports whether a tree of the given size holds all of t.
func (t Tile) Within(size uint64) bool {
	n := hashesOn(t.Level, size)
	return t.Level >= Entries && t.Width >= 1 && t.Width <= Width &&
		(t.Index < n/Width || t.Index == n/Width && uint64(t.Width) <= n%Width)
}

// hashesOn counts the hashes on a level of a tree of the given size.
func hashesOn(level int, size uint64) uint64 { return size >> (height * max(level, 0)) }

// widest returns the tile at a place, as wide as a tree of that size has it.
func widest(level int, index, size uint64) Tile {
	return Tile{level, index, int(min(Width, hashesOn(level, size)-index*Width))}
}

// Added returns the entry bundles and tiles that a tree of newSize has and one
// of oldSize lacks, entry bundles first.
func Added(oldSize, newSize uint64) iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for level := Entries; hashesOn(level, oldSize) < hashesOn(level, newSize); level++ {
			for i := hashesOn(level, oldSize) / Width; i*Width < hashesOn(level, newSize); i++ {
				if !yield(widest(level, i, newSize)) {
					return
				}
			}
		}
	}
}

// AppendEntry adds a leaf to an entry bundle. It panics if the leaf is larger
// than [MaxEntrySize].
func AppendEntry(entryBundle, leaf []byte) []byte {
	if len(leaf) > MaxEntrySize {
		panic("tiles: leaf too large for an entry bundle")
	}
	return append(binary.BigEndian.AppendUint16(entryBundle, uint16(len(leaf))), leaf...)
}

// nextEntry cuts the first leaf from an entry bundle.
func nextEntry(data []byte) (leaf, rest []byte, ok bool) {
	if len(data) < 2 {
		return nil, nil, false
	}
	end := 2 + int(binary.BigEndian.Uint16(data))
	if len(data) < end {
		return nil, nil, false
	}
	return data[2:end:end], data[end:], true
}
