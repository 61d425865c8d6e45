package tree

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// SameTestdata reports whether both sides have the same files in the testdata
// folders of dir, a folder of the head, and of the folders above it.
func (p Pair) SameTestdata(dir string) bool {
	name, ok := inside(p.Head.Root(), dir)
	for ; ok; name, ok = filepath.Dir(name), name != "." {
		base, errBase := digest(filepath.Join(p.Base.Root(), name, "testdata"))
		head, errHead := digest(filepath.Join(p.Head.Root(), name, "testdata"))
		if errBase != nil || errHead != nil || !bytes.Equal(base, head) {
			return false
		}
	}
	return true
}

// SameFile reports whether two files can be read and hold the same bytes.
func SameFile(a, b string) bool {
	x, errA := digest(a)
	y, errB := digest(b)
	return errA == nil && errB == nil && x != nil && bytes.Equal(x, y)
}

// digest hashes a file, or a folder with the names in it. It is nil if there is none.
func digest(root string) ([]byte, error) {
	if !exists(root) {
		return nil, nil
	}
	h := sha256.New()
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		fmt.Fprintf(h, "%q", path[len(root):])
		if !d.Type().IsRegular() {
			target, err := os.Readlink(path)
			fmt.Fprintf(h, "%q", target)
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		n, err := io.Copy(h, f)
		fmt.Fprintln(h, n)
		return err
	})
	return h.Sum(nil), err
}
