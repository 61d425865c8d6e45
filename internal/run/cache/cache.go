// Package cache keeps what perfvet builds and computes, in a folder that is
// trimmed to a fixed size and is safe to delete.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	// sizeLimit is the size in bytes that the cache is trimmed to.
	sizeLimit = 512 << 20
	// grace is how long after its last use an entry is spared by
	// trimming, because a process may still be running it.
	grace = time.Hour
	// maxAge is how long an unused entry is kept when there is room for it.
	maxAge = 5 * 24 * time.Hour
)

// A Cache is a folder of entries. Each entry is a folder named by a digest of
// what it holds, whose modification time is that of its last use.
type Cache string

// Digest returns a short name that identifies parts.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, p := range parts {
		fmt.Fprintf(h, "%d %s", len(p), p)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// lock keeps entries from being trimmed between being found and being marked.
func (c Cache) lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(c), 0o777); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(string(c), "lock")).Lock()
}

// Use marks an entry as used, creating it if need be, and returns its folder.
func (c Cache) Use(key string) (string, error) {
	unlock, err := c.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	dir := filepath.Join(string(c), key)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return dir, os.Chtimes(dir, time.Time{}, time.Now())
}

// Fill calls f with an entry's folder while no other process is filling it.
func (c Cache) Fill(key string, f func(dir string) error) error {
	dir, err := c.Use(key)
	if err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return f(dir)
}

// Mirror returns a folder in the cache with the contents of src, which must
// never change.
func (c Cache) Mirror(src string) (path string, err error) {
	err = c.Fill(Digest("mirror", src), func(dir string) error {
		path = filepath.Join(dir, filepath.Base(src))
		if _, err := os.Lstat(path); err == nil || os.Symlink(src, path) == nil {
			return nil
		}
		// Windows lets few users make links.
		return copyTree(src, path)
	})
	return path, err
}

// copyTree copies src to dst, which appears whole or not at all.
func copyTree(src, dst string) error {
	partial := dst + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.CopyFS(partial, os.DirFS(src)); err != nil {
		return err
	}
	return os.Rename(partial, dst)
}

// Release says that the entry in dir is no longer needed, so that it can be
// trimmed as soon as there is no room for it.
func Release(dir string) {
	_ = os.Chtimes(dir, time.Time{}, time.Now().Add(-grace)) // otherwise it is trimmed later
}

// Trim makes room in the cache. What it cannot remove is left for the next call.
func (c Cache) Trim() { _ = c.trim(sizeLimit, time.Now()) }

// trim removes old entries, and the least recently used ones past limit bytes.
func (c Cache) trim(limit int64, now time.Time) error {
	unlock, err := c.lock()
	if err != nil {
		return err
	}
	defer unlock()
	listing, err := os.ReadDir(string(c))
	if err != nil {
		return err
	}
	var entries []fs.FileInfo
	for _, e := range listing {
		if info, err := e.Info(); err == nil && info.IsDir() {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, e := range entries {
		dir, idle := filepath.Join(string(c), e.Name()), now.Sub(e.ModTime())
		total += treeSize(dir)
		if idle > maxAge || total > limit && idle >= grace {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

// treeSize returns the bytes in those files below dir that can be listed.
func treeSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() {
			size += treeSize(filepath.Join(dir, e.Name()))
		} else if info, err := e.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
