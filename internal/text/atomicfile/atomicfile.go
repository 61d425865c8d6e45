// Package atomicfile replaces files so that a reader, or a crash, sees either
// the old contents or the new.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the named file, or the one that it links to, and keeps its
// permissions. A device or a pipe, such as /dev/stdout, is simply written to.
func Write(name string, data []byte) error {
	perm := fs.FileMode(0o644)
	if info, err := os.Stat(name); err == nil {
		if !info.Mode().IsRegular() {
			return os.WriteFile(name, data, perm)
		}
		perm = info.Mode().Perm()
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	if err := replace(name, data, perm); err != nil {
		return cannotWrite(name, err)
	}
	return nil
}

// Check returns an error if the named file is read-only, or [Write] could not
// replace it. It changes nothing, so call it before the work that fills the file.
func Check(name string) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(name)); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
		return cannotWrite(name, tryIn(filepath.Dir(name)))
	case err != nil:
		return cannotWrite(name, err)
	case !info.Mode().IsRegular() && !info.IsDir():
		return nil // opening a pipe would wake its reader
	}
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return cannotWrite(name, err)
	}
	target, err := filepath.EvalSymlinks(name)
	return cannotWrite(name, cmp.Or(f.Close(), err, tryIn(filepath.Dir(target))))
}

// CheckDir is [Check] for a folder to write files in. The folder and its
// parents need not exist, and it does not create them.
func CheckDir(dir string) error {
	for existing := dir; ; existing = filepath.Dir(existing) {
		_, err := os.Lstat(existing)
		if !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			return cannotWrite(dir, tryIn(existing))
		}
	}
}

// tryIn creates a file in dir, and removes it.
func tryIn(dir string) error {
	f, err := os.CreateTemp(dir, ".perfvet-*")
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// cannotWrite returns err as a fault of the named file, or nil if err is nil.
func cannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	// A temporary file's name would only confuse.
	if onTemp, ok := errors.AsType[*fs.PathError](err); ok {
		err = onTemp.Err
	}
	return fmt.Errorf("write %s: %w", name, err)
}

func replace(name string, data []byte, perm fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) // already gone if all went well
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(perm), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}
