package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/kernels/plena"
)

var chips = map[string]plena.Hardware{"analytic": plena.Analytic(), "behavior": plena.Behavior()}

// hardwareFlags declares -hw and -set. If -hw names a file, choose picks the chip from it.
func hardwareFlags(flags *flag.FlagSet, byDefault string, choose func(*plena.Settings) (plena.Hardware, error)) func() (plena.Hardware, error) {
	name := flags.String("hw", byDefault, "the `chip`: "+names(chips)+", or a TOML settings file")
	var changes []string
	flags.Func("set", "change one of the chip's settings, as `KEY=N`; may be repeated", func(change string) error {
		changes = append(changes, change)
		return nil
	})
	return func() (plena.Hardware, error) {
		hw, err := builtInOrFile(chips, *name, func(file string) (plena.Hardware, error) {
			settings, err := plena.ReadSettings(file)
			if err != nil {
				return plena.Hardware{}, err
			}
			return choose(settings)
		})
		if err != nil {
			return hw, err
		}
		for _, change := range changes {
			key, value, _ := strings.Cut(change, "=")
			n, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				return hw, fmt.Errorf("-set %s: want a key and an integer, as in BLEN=4", change)
			}
			if err := hw.Set(key, n); err != nil {
				return hw, fmt.Errorf("-set %s: %w", change, err)
			}
		}
		return hw, nil
	}
}

// simulatedFlags is hardwareFlags for the commands that are about the
// simulator's chip unless -mode says otherwise.
func simulatedFlags(flags *flag.FlagSet, choose func(*plena.Settings, string) (plena.Hardware, error)) func() (plena.Hardware, error) {
	mode := flags.String("mode", "", "the `section` to read from the settings file: analytic or behavior (default behavior)")
	fromFile := false
	hardware := hardwareFlags(flags, "behavior", func(s *plena.Settings) (plena.Hardware, error) {
		fromFile = true
		return choose(s, *mode)
	})
	return func() (plena.Hardware, error) {
		hw, err := hardware()
		if err == nil && *mode != "" && !fromFile {
			err = errors.New("-mode picks a section of a settings file; choose a built-in chip with -hw")
		}
		return hw, err
	}
}

// A subject is a model at work on a chip.
type subject struct {
	hw        plena.Hardware
	modelName string
	model     plena.Model
	work      plena.Workload
}

// subjectFlags declares the flags that every estimate for a model takes. They
// fill in s.work when parsed, and load fills in the rest.
func subjectFlags(flags *flag.FlagSet, model string, choose func(*plena.Settings) (plena.Hardware, error)) (s *subject, load func() error) {
	s = &subject{work: plena.DefaultWorkload()}
	hardware := hardwareFlags(flags, "analytic", choose)
	flags.StringVar(&s.modelName, "model", model, "the `model`: "+names(plena.Models())+", or a Hugging Face config.json")
	flags.Int64Var(&s.work.Batch, "batch", s.work.Batch, "number of `sequences`")
	flags.Int64Var(&s.work.Input, "input", s.work.Input, "`tokens` in each sequence")
	return s, func() (err error) {
		if s.hw, err = hardware(); err != nil {
			return err
		}
		s.model, err = builtInOrFile(plena.Models(), s.modelName, plena.ReadModel)
		return err
	}
}

// cycleFlags is subjectFlags with the flags of the cycle model.
func cycleFlags(flags *flag.FlagSet, model string) (s *subject, load func() error) {
	s, loadSubject := subjectFlags(flags, model, (*plena.Settings).ForCycles)
	flags.Int64Var(&s.work.Devices, "devices", s.work.Devices, "number of `chips` that share the batch")
	flags.Float64Var(&s.work.Clock, "clock", s.work.Clock, "clock rate in `hertz`")
	whole := flags.Bool("whole-tile", false, "charge a whole tile for a partial one, as the older model did")
	return s, func() error {
		if *whole {
			s.work.Rule = plena.WholeTile
		}
		if w := s.work; 0 < w.Devices && w.Devices < w.Batch && w.Batch%w.Devices != 0 {
			warn(fmt.Sprintf("%d devices do not divide a batch of %d: cycles are for %d sequences each, yet throughput counts all %[2]d",
				w.Devices, w.Batch, w.Batch/w.Devices))
		}
		return loadSubject()
	}
}

func builtInOrFile[T any](builtIn map[string]T, name string, read func(string) (T, error)) (T, error) {
	if v, ok := builtIn[strings.ToLower(name)]; ok {
		return v, nil
	}
	v, err := read(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%q is neither a file nor one of %s", name, names(builtIn))
	}
	return v, err
}

func names[T any](builtIn map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(builtIn)), ", ")
}
