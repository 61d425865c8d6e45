package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxConfigBytes = 1 << 20
	maxSize        = 1 << 20 // of any one dimension
	maxFloats      = 1 << 32 // in a model's weights, or in a cache
)

// A Config gives the sizes of a decoder, under the keys of a Hugging Face
// config.json. No size may exceed 2^20, nor the weights 2^32 values.
type Config struct {
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"` // each of Hidden/Heads values, a whole even number
	KVHeads      int     `json:"num_key_value_heads"` // divides Heads; zero means Heads
	Vocab        int     `json:"vocab_size"`
	NormEps      float64 `json:"rms_norm_eps"` // zero means 1e-5
	RopeTheta    float64 `json:"rope_theta"`   // zero means 10000
}

// ReadConfig reads a JSON file of at most 1 MiB, checks it as [New] does, and
// fills in the defaults for keys that are absent or null. Keys that Config lacks
// are ignored.
func ReadConfig(name string) (Config, error) {
	f, err := os.Open(name)
	if err != nil {
		return Config{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxConfigBytes+1))
	if err != nil {
		return Config{}, err
	}
	c, err := parseConfig(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

func parseConfig(text []byte) (Config, error) {
	if len(text) > maxConfigBytes {
		return Config{}, errors.New("larger than the limit of 1 MiB")
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil {
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Config{}, fmt.Errorf("line %d: not JSON: %w", 1+bytes.Count(text[:bad.Offset], []byte("\n")), bad)
		}
		return Config{}, errors.New("not a JSON object")
	}
	// Defaults go in first, so that a 0 in the file is refused, not replaced.
	c := Config{}.withDefaults()
	sizes, reals := c.fields()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		key, value := strings.ToLower(name), members[name]
		size, number := sizes[key], reals[key]
		if size == nil && number == nil || string(value) == "null" {
			continue
		}
		// Read as a float, so that 512.0 and "512" mean 512.
		x, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
		switch {
		case err != nil:
			return Config{}, fmt.Errorf("%s is %.40s, want a number", key, value)
		case number != nil:
			*number = x
		case x != math.Trunc(x) || x < 1 || x > maxSize:
			return Config{}, fmt.Errorf("%s is %.40s, want a whole number from 1 to %d", key, value, maxSize)
		default:
			*size = int(x)
		}
	}
	c.KVHeads = cmp.Or(c.KVHeads, c.Heads)
	return c, c.check()
}

// fields returns c's fields by their keys.
func (c *Config) fields() (sizes map[string]*int, reals map[string]*float64) {
	sizes = map[string]*int{
		"hidden_size":         &c.Hidden,
		"intermediate_size":   &c.Intermediate,
		"num_hidden_layers":   &c.Layers,
		"num_attention_heads": &c.Heads,
		"num_key_value_heads": &c.KVHeads,
		"vocab_size":          &c.Vocab,
	}
	return sizes, map[string]*float64{"rms_norm_eps": &c.NormEps, "rope_theta": &c.RopeTheta}
}

func (c Config) withDefaults() Config {
	c.KVHeads = cmp.Or(c.KVHeads, c.Heads)
	c.NormEps = cmp.Or(c.NormEps, 1e-5)
	c.RopeTheta = cmp.Or(c.RopeTheta, 10000)
	return c
}

func (c Config) check() error {
	sizes, reals := c.fields()
	for _, key := range slices.Sorted(maps.Keys(sizes)) {
		switch n := *sizes[key]; {
		case n == 0:
			return fmt.Errorf("%s is missing", key)
		case n < 0 || n > maxSize:
			return fmt.Errorf("%s is %d, want a whole number from 1 to %d", key, n, maxSize)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(reals)) {
		if x := *reals[key]; math.IsNaN(x) || x <= 0 || x > math.MaxFloat32 {
			return fmt.Errorf("%s is %g, want a positive float32", key, x)
		}
	}
	if c.Hidden%(2*c.Heads) != 0 {
		return fmt.Errorf("hidden_size %d over num_attention_heads %d is not a whole even number", c.Hidden, c.Heads)
	}
	if c.Heads%c.KVHeads != 0 {
		return fmt.Errorf("num_key_value_heads %d does not divide num_attention_heads %d", c.KVHeads, c.Heads)
	}
	// In floating point, since the largest sizes would overflow an int.
	weights := float64(c.Hidden) * (float64(c.Layers)*float64(2*c.Hidden+2*c.kvSize()+3*c.Intermediate) + 2*float64(c.Vocab))
	if weights > maxFloats {
		return fmt.Errorf("the model has %.3g weights, over the limit of 2^32", weights)
	}
	return nil
}

// cacheBytes returns the size of the keys and values for context positions.
func (c Config) cacheBytes(context int) int64 {
	return 2 * int64(c.Layers) * int64(c.withDefaults().kvSize()) * int64(context) * floatSize
}

func (c Config) headSize() int { return c.Hidden / c.Heads }

// kvSize returns the length of one position's keys, or values, in one layer.
func (c Config) kvSize() int { return c.KVHeads * c.headSize() }
