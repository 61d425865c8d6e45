package results

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Append adds records to the file of package pkg in dir, creating both if need
// be. Each call is one locked write with its own configuration lines, so any
// number of processes may append at once. cpu names the processor, if known.
func Append(dir, pkg, cpu string, records []Record) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\npkg: %s\n", runtime.GOOS, runtime.GOARCH, pkg)
	if cpu != "" {
		fmt.Fprintf(&b, "cpu: %s\n", cpu)
	}
	for _, r := range records {
		fmt.Fprintf(&b, "%s\t%d", r.Name, r.Iterations)
		for _, v := range r.Values {
			fmt.Fprintf(&b, "\t%s %s", strconv.FormatFloat(v.Value, 'f', -1, 64), v.Unit)
		}
		r.Version = Version
		note, err := json.Marshal(r.Note)
		if err != nil {
			return err
		}
		fmt.Fprintf(&b, "\n%s%s\n", notePrefix, note)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	f, err := lockedfile.OpenFile(filepath.Join(dir, FileName(pkg)+".txt"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(b.Bytes())
	return errors.Join(err, f.Close())
}

// FileName turns a package's or a test's name into a file name that is safe on
// any system. Different names give different file names.
func FileName(name string) string {
	const longest = 120
	lossy := len(name) > longest || name == "" || name[0] == '.' || name[0] == '-'
	safe := strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '+'
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', strings.ContainsRune("._=-", r):
			return r
		}
		lossy = true
		return '_'
	}, name)
	if !lossy {
		return safe
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s@%x", strings.TrimLeft(safe[:min(len(safe), longest)], ".-"), sum[:4])
}
