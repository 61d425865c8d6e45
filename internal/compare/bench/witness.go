package bench

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Trace is what a process touched, from its first initialiser on. Its paths
// are absolute. It lacks what C code and raw system calls open.
type Trace struct {
	Opened, Statted []string
	Started         []string // programs
	Ran             []string // the names that probes gave
}

// Witness runs the job, and also returns what its process touched.
func (b Binary) Witness(ctx context.Context, job Job) (*Transcript, Trace, error) {
	log, err := b.tempFile()
	if err != nil {
		return nil, Trace{}, err
	}
	defer os.Remove(log)
	job.Env = append(slices.Clip(job.Env), "PERFVET_WITNESS="+log)
	run := b.Run(ctx, job)
	text, err := os.ReadFile(log)
	if err != nil {
		return nil, Trace{}, err
	}
	trace, err := readTrace(string(text))
	return run, trace, err
}

// tempFile makes an empty file beside the binary.
func (b Binary) tempFile() (string, error) {
	f, err := os.CreateTemp(filepath.Dir(b.Path), "out")
	if err != nil {
		return "", err
	}
	return f.Name(), f.Close()
}

func readTrace(text string) (t Trace, err error) {
	if !strings.HasPrefix(text, "begin\x00") {
		return t, errors.New("the process logged nothing")
	}
	for fields := strings.Split(text, "\x00"); len(fields) > 3; fields = fields[3:] {
		kind, dir, name := fields[0], fields[1], fields[2]
		if kind != "ran" && !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		switch kind {
		case "open":
			t.Opened = append(t.Opened, name)
		case "stat":
			t.Statted = append(t.Statted, name)
		case "start":
			t.Started = append(t.Started, name)
		case "ran":
			t.Ran = append(t.Ran, name)
		}
	}
	return t, nil
}
