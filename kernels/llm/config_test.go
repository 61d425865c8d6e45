package llm

import (
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const minimal = `{
  "hidden_size": 32,
  "intermediate_size": 88,
  "num_hidden_layers": 2,
  "num_attention_heads": 4,
  "vocab_size": 128
}
`

func save(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "config.json")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

// with returns the minimal file with more members, which override its own.
func with(members string) string { return strings.Replace(minimal, "\n}", ",\n"+members+"}", 1) }

func TestReadConfigHoweverSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)
	require.NoError(t, err)
	want := Config{Hidden: 32, Intermediate: 88, Layers: 2, Heads: 4, KVHeads: 4, Vocab: 128, NormEps: 1e-5, RopeTheta: 10000}
	for name, text := range map[string]string{
		"plain":           minimal,
		"CRLF":            strings.ReplaceAll(minimal, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + minimal,
		"UTF-16":          utf16,
		"decimal point":   with(`"hidden_size": 32.0`),
		"quoted numbers":  with(`"vocab_size": "128", "rms_norm_eps": "1e-5"`),
		"upper case":      strings.ToUpper(minimal),
		"Hugging Face":    with(`"architectures": ["LlamaForCausalLM"], "num_key_value_heads": null, "rope_scaling": null`),
	} {
		got, err := ReadConfig(save(t, text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestBadConfigs(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", "line 1: not JSON: unexpected end of JSON input"},
		{with(""), "line 7: not JSON: invalid character '}'"},
		{"[]", "not a JSON object"},
		{"{}", "hidden_size is missing"},
		{with(`"num_key_value_heads": 0`), "num_key_value_heads is 0"},
		{with(`"rms_norm_eps": 0`), "rms_norm_eps is 0, want a positive float32"},
		{with(`"vocab_size": "n/a"`), `vocab_size is "n/a", want a number`},
		{with(`"vocab_size": 1.5`), "vocab_size is 1.5, want a whole number from 1 to 1048576"},
		{with(`"rope_theta": true`), "rope_theta is true, want a number"},
		{with(`"num_hidden_layers": -2`), "num_hidden_layers is -2, want a whole number"},
		{with(`"intermediate_size": 1048577`), "intermediate_size is 1048577, want a whole number"},
		{with(`"rms_norm_eps": -1`), "rms_norm_eps is -1, want a positive float32"},
		{with(`"hidden_size": 34`), "hidden_size 34 over num_attention_heads 4 is not a whole even number"},
		{with(`"hidden_size": 36`), "hidden_size 36 over num_attention_heads 4 is not a whole even number"},
		{with(`"num_key_value_heads": 3`), "num_key_value_heads 3 does not divide num_attention_heads 4"},
		{with(`"hidden_size": 1048576, "num_hidden_layers": 1048576`), "the model has 4.61e+18 weights, over the limit of 2^32"},
		{minimal + strings.Repeat(" ", maxConfigBytes), "larger than the limit of 1 MiB"},
	} {
		name := save(t, test.text)
		_, err := ReadConfig(name)
		require.ErrorContains(t, err, name+": "+test.want)
	}

	_, err := ReadConfig(save(t, strings.Repeat("[", 10001)))
	require.Error(t, err)
	assert.Regexp(t, `config.json: line 1: not JSON: .*exceeded max depth`, err.Error(), "releases of Go word it differently")

	_, err = ReadConfig(filepath.Join(t.TempDir(), "absent.json"))
	require.ErrorIs(t, err, fs.ErrNotExist)

	_, err = New(Config{Hidden: -1}, 1)
	require.EqualError(t, err, "hidden_size is -1, want a whole number from 1 to 1048576")

	c := tiny
	c.RopeTheta = math.NaN()
	_, err = New(c, 1)
	require.EqualError(t, err, "rope_theta is NaN, want a positive float32")
}

func TestConfigRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := configs.Draw(t, "config")
		text, err := json.Marshal(want)
		require.NoError(t, err)
		got, err := parseConfig(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)

		_, err = parseConfig(text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")])
		assert.ErrorContains(t, err, "not JSON")
	})
}
