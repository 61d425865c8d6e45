// Package atomicfile replaces files so that a reader, or a crash, sees either
// the old contents or the new.
package atomicfile

import (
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
		// The temporary file's name would only confuse.
		if onTemp, ok := errors.AsType[*fs.PathError](err); ok {
			err = onTemp.Err
		}
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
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
