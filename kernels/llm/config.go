package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"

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
	// Defaults go in first, so that a 0 in the file is refused, not replaced.
	const absent = math.MinInt
	c := Config{KVHeads: absent}.withDefaults()
	err := json.Unmarshal(text, &c)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Config{}, fmt.Errorf("line %d: not JSON: %w", 1+bytes.Count(text[:bad.Offset], []byte("\n")), bad)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Struct: "an object"}
		return Config{}, fmt.Errorf("%s: found %s, want %s", cmp.Or(bad.Field, "top level"), bad.Value, want[bad.Type.Kind()])
	}
	if err != nil {
		return Config{}, err
	}
	if c.KVHeads == absent {
		c.KVHeads = c.Heads
	}
	return c, c.check()
}

func (c Config) withDefaults() Config {
	c.KVHeads = cmp.Or(c.KVHeads, c.Heads)
	c.NormEps = cmp.Or(c.NormEps, 1e-5)
	c.RopeTheta = cmp.Or(c.RopeTheta, 10000)
	return c
}

func (c Config) check() error {
	if err := cmp.Or(
		checkSize("hidden_size", c.Hidden),
		checkSize("intermediate_size", c.Intermediate),
		checkSize("num_hidden_layers", c.Layers),
		checkSize("num_attention_heads", c.Heads),
		checkSize("num_key_value_heads", c.KVHeads),
		checkSize("vocab_size", c.Vocab),
		checkPositive("rms_norm_eps", c.NormEps),
		checkPositive("rope_theta", c.RopeTheta),
	); err != nil {
		return err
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

func checkSize(key string, n int) error {
	switch {
	case n == 0:
		return fmt.Errorf("%s is 0 or missing, want 1 to %d", key, maxSize)
	case n < 0 || n > maxSize:
		return fmt.Errorf("%s is %d, want 1 to %d", key, n, maxSize)
	}
	return nil
}

func checkPositive(key string, x float64) error {
	if x > 0 && x <= math.MaxFloat32 {
		return nil
	}
	return fmt.Errorf("%s is %g, want a positive float32", key, x)
}

func (c Config) headSize() int { return c.Hidden / c.Heads }

// kvSize returns the length of one position's keys, or values, in one layer.
func (c Config) kvSize() int { return c.KVHeads * c.headSize() }
