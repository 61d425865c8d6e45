package llm

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const smallFile = "testdata/small.json"

// settings are the sweep's. They come from the environment, because each point
// runs in child processes, which inherit that and not flags.
type settings struct {
	model            string // the configuration file's stem
	config           Config
	contexts         []int
	decodeTG, ttftTG int
	threads, runs    int
	pause            time.Duration
}

func readSettings(getenv func(string) string) (settings, error) {
	var errs []error
	get := func(name, fallback string) string { return cmp.Or(strings.TrimSpace(getenv(name)), fallback) }
	whole := func(name, text string, least int) int {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > maxSize {
			errs = append(errs, fmt.Errorf("%s: %q is not a whole number from %d to %d", name, text, least, maxSize))
		}
		return n
	}
	number := func(name, fallback string, least int) int { return whole(name, get(name, fallback), least) }

	file := get("LLM_CONFIG", smallFile)
	s := settings{
		model:    strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)),
		decodeTG: number("LLM_DECODE_TG", "256", 2), // decode is timed from the first token to the last
		ttftTG:   number("LLM_TTFT_TG", "2", 2),
		threads:  number("LLM_THREADS", "1", 1),
		runs:     number("LLM_RUNS", "1", 1),
	}
	for text := range strings.FieldsSeq(strings.ReplaceAll(get("LLM_CONTEXTS", "256,512,1024,2048,4096"), ",", " ")) {
		if cl := whole("LLM_CONTEXTS", text, 1); !slices.Contains(s.contexts, cl) {
			s.contexts = append(s.contexts, cl)
		}
	}
	var err error
	pause := get("LLM_PAUSE", "0")
	if s.pause, err = time.ParseDuration(pause); err != nil || s.pause < 0 {
		errs = append(errs, fmt.Errorf("LLM_PAUSE: %q is not a duration such as 500ms", pause))
	}
	if s.config, err = ReadConfig(file); err != nil {
		errs = append(errs, fmt.Errorf("LLM_CONFIG: %w", err))
	} else if s.config.Vocab <= 100 {
		errs = append(errs, fmt.Errorf("LLM_CONFIG: vocab_size is %d, but the prompt has tokens up to 100", s.config.Vocab))
	}
	return s, errors.Join(errs...)
}

// env is an environment.
type env map[string]string

func (e env) get(name string) string { return e[name] }

func TestSettings(t *testing.T) {
	got, err := readSettings(env{
		"LLM_CONTEXTS": " 64, 32 64,", "LLM_DECODE_TG": "16", "LLM_TTFT_TG": "3",
		"LLM_THREADS": "2", "LLM_RUNS": "5", "LLM_PAUSE": "1.5s",
	}.get)
	require.NoError(t, err)
	assert.Equal(t, settings{"small", small(t), []int{64, 32}, 16, 3, 2, 5, 1500 * time.Millisecond}, got)
}

func TestBadSettings(t *testing.T) {
	for want, e := range map[string]env{
		`LLM_CONTEXTS: "4k" is not a whole number from 1`: {"LLM_CONTEXTS": "256,4k"},
		`LLM_TTFT_TG: "1" is not a whole number from 2`:   {"LLM_TTFT_TG": "1"},
		`LLM_RUNS: "0" is not a whole number from 1`:      {"LLM_RUNS": "0"},
		`LLM_PAUSE: "5" is not a duration`:                {"LLM_PAUSE": "5"},
		`LLM_CONFIG: open absent.json`:                    {"LLM_CONFIG": "absent.json"},
		`vocab_size is 100, but`:                          {"LLM_CONFIG": save(t, with(`"vocab_size": 100`))},
	} {
		_, err := readSettings(e.get)
		assert.ErrorContains(t, err, want)
	}
}
