// Package shard divides named work among machines that do not talk to each other.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of several parts. The zero value is the whole.
// A *Shard is a [flag.Value], written I/N with I from 1.
type Shard struct{ index, count uint64 }

// Set parses I/N.
func (s *Shard) Set(text string) error {
	i, n, _ := strings.Cut(text, "/")
	index, errIndex := strconv.ParseUint(strings.TrimSpace(i), 10, 32)
	count, errCount := strconv.ParseUint(strings.TrimSpace(n), 10, 32)
	if errIndex != nil || errCount != nil || index < 1 || index > count {
		return errors.New("want I/N with I from 1 to N, such as 2/4")
	}
	*s = Shard{index, count}
	return nil
}

// String returns I/N, or "" for the zero value.
func (s Shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

// Whole reports whether s has every name.
func (s Shard) Whole() bool { return s.count <= 1 }

// Has reports whether name falls to s. Each name falls to exactly one of the N
// shards, on every machine and whatever other names there are.
func (s Shard) Has(name string) bool {
	if s.Whole() {
		return true
	}
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])%s.count == s.index-1
}
