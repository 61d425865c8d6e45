package load

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/perfvet/perfvet/internal/run/cache"
)

type digest [sha256.Size]byte

func (g *Graph) key(p *Package) string {
	parts := []string{g.Go.GOVERSION, g.Go.GOARCH, p.Path, p.goVersion(), fmt.Sprint(p.Err, len(p.GoFiles))}
	parts = append(parts, g.FilesKey(p.Files()))
	for _, path := range slices.Sorted(maps.Keys(p.Imports)) {
		parts = append(parts, path, p.Imports[path].Key())
	}
	return cache.Digest(parts...)
}

// FilesKey identifies the names and contents of files.
func (g *Graph) FilesKey(names []string) string {
	var parts []string
	for _, name := range names {
		parts = append(parts, name)
		if !g.Go.InModuleCache(name) {
			sum := g.digest(name)
			parts = append(parts, string(sum[:]))
		}
	}
	return cache.Digest(parts...)
}

// digest returns the digest that a file had when it was first asked for.
func (g *Graph) digest(name string) digest {
	get, _ := g.digests.LoadOrStore(name, sync.OnceValue(func() digest {
		text, err := g.Go.ReadFile(name)
		if err != nil {
			return digest{} // whoever needs the file reports the error
		}
		return sha256.Sum256(text)
	}))
	return get.(func() digest)()
}

// ReadFile returns a source file as the go command sees it.
func (g *Graph) ReadFile(name string) ([]byte, error) {
	text, err := g.Go.ReadFile(name)
	if err == nil && !g.Go.InModuleCache(name) && sha256.Sum256(text) != g.digest(name) {
		g.edited.Store(true)
	}
	return text, err
}

// Edited reports whether a file has changed since a key took it in. Nothing that
// was computed from it may then be stored under that key.
func (g *Graph) Edited() bool { return g.edited.Load() }
