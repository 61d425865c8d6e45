// Package scratch makes temporary folders, and sweeps those that earlier runs left.
package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix  = "perfvet-scratch-"
	profilesPrefix = "perfvet-profiles-"

	lockName = ".lock" // held for as long as the folder's process lives
	liveName = ".live" // made once the lock is held, so that a sweep cannot come between

	// ProfileAge is how long the profiles of a failure are kept.
	ProfileAge = 24 * time.Hour
)

// A Dir is a temporary folder. If its process is killed, a later one removes it.
type Dir struct {
	Path string // empty at first

	top  string
	lock *flock.Flock
}

// New sweeps parent, which is [os.TempDir] if empty, and makes a folder there.
func New(parent string) (*Dir, error) {
	top, err := sweepAndMake(parent, scratchPrefix)
	if err != nil {
		return nil, err
	}
	return adopt(top)
}

// Named is like New, but gives the same path for the same key unless that path
// is taken. The go command's cache knows a package by its folder.
func Named(parent, key string) (*Dir, error) {
	top, err := sweepAndMake(parent, scratchPrefix)
	if err != nil {
		return nil, err
	}
	named := filepath.Join(filepath.Dir(top), fmt.Sprint(scratchPrefix, crc32.ChecksumIEEE([]byte(key))))
	if os.Mkdir(named, 0o700) != nil {
		return adopt(top)
	}
	_ = os.Remove(top) // it is empty
	return adopt(named)
}

// adopt marks top, a new folder, as this process's.
func adopt(top string) (d *Dir, err error) {
	d = &Dir{Path: filepath.Join(top, "d"), top: top, lock: flock.New(filepath.Join(top, lockName))}
	// On a file system without locks, the folder is never marked, and so never swept.
	if d.lock.Lock() == nil {
		err = os.WriteFile(filepath.Join(top, liveName), nil, 0o600)
	}
	if err := errors.Join(err, os.Mkdir(d.Path, 0o700)); err != nil {
		d.Remove()
		return nil, err
	}
	return d, nil
}

// Remove removes the folder. What cannot be removed yet is left for a later sweep.
func (d *Dir) Remove() {
	err := removeAll(d.Path)
	_ = d.lock.Close() // Windows does not remove an open file
	if err == nil {
		_ = os.RemoveAll(d.top)
	}
}

// ForProfiles sweeps parent, which is [os.TempDir] if empty, and makes a folder
// there for files named *.pprof. It stays for [ProfileAge] at the least.
func ForProfiles(parent string) (string, error) { return sweepAndMake(parent, profilesPrefix) }

func sweepAndMake(parent, prefix string) (string, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	parent, err := filepath.Abs(parent) // children run elsewhere
	if err != nil {
		return "", err
	}
	sweep(parent)
	return os.MkdirTemp(parent, prefix)
}

// sweep removes what it can prove to be ours and no longer wanted.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // making a folder there reports the error
	for _, e := range entries {
		path := filepath.Join(parent, e.Name())
		switch prefix := strings.TrimRight(e.Name(), "0123456789"); {
		case !e.IsDir():
		case prefix == scratchPrefix:
			removeIfAbandoned(path)
		case prefix == profilesPrefix && holdsOnlyOldProfiles(path):
			_ = os.RemoveAll(path) // it may be another user's
		}
	}
}

func removeIfAbandoned(top string) {
	if _, err := os.Lstat(filepath.Join(top, liveName)); err != nil {
		return
	}
	d := &Dir{Path: filepath.Join(top, "d"), top: top, lock: flock.New(filepath.Join(top, lockName))}
	if free, _ := d.lock.TryLock(); free {
		d.Remove()
	}
}

func holdsOnlyOldProfiles(dir string) bool {
	err := filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		if e.IsDir() && time.Since(info.ModTime()) < ProfileAge || !e.IsDir() && filepath.Ext(e.Name()) != ".pprof" {
			return fs.ErrExist
		}
		return nil
	})
	return err == nil
}

// removeAll also removes read-only folders, such as a benchmark's own module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what is still wrong
		}
		return nil
	})
	return os.RemoveAll(dir)
}
