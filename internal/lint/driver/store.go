package driver

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/cache"

	"github.com/perfvet/perfvet/internal/lint/load"
)

// A store keeps results between runs, by the content that they came from. It is
// a folder of the build cache, in which entries go after five days unused.
type store struct {
	*cache.Cache
	graph *load.Graph
	build []byte // identifies this program, whose rules the results follow
}

var buildID = sync.OnceValues(func() ([]byte, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
})

func openStore(g *load.Graph) (*store, error) {
	build, err := buildID()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(g.Go.GOCACHE, "perfvet", "lint")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	c, err := cache.Open(dir)
	return &store{c, g, build}, err
}

// remember returns the value that is stored under key, or else computes and
// stores it. It stores nothing if compute fails.
func remember[T any](s *store, key []string, compute func() (*T, error)) (*T, error) {
	id := cache.ActionID(sha256.Sum256(fmt.Appendf(nil, "%x %T %q", s.build, new(T), key)))
	if data, _, err := s.GetBytes(id); err == nil {
		value := new(T)
		return value, gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	value, err := compute()
	if err != nil || s.graph.Edited() {
		return value, err
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return nil, err
	}
	_ = s.PutBytes(id, data.Bytes()) // a full disk costs only time
	return value, nil
}
