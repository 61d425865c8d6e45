package plena

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// savings returns text as various editors would save it.
func savings(t *testing.T, text string) map[string]string {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return map[string]string{
		"plain":            text,
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + text,
		"UTF-16":           utf16,
		"padded":           "\n" + strings.ReplaceAll(text, "\n", " \t\n\n  "),
		"no final newline": strings.TrimSpace(text),
	}
}

func sampleSettings(t *testing.T) string {
	text, err := os.ReadFile("testdata/settings.toml")
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func readSettings(t *testing.T, text string) *Settings {
	s, err := ReadSettings(write(t, "chip.toml", text))
	require.NoError(t, err)
	return s
}

func TestSettingsHoweverSaved(t *testing.T) {
	forms := savings(t, sampleSettings(t))
	forms["lower case"] = strings.ToLower(forms["plain"])
	forms["decimal point"] = strings.ReplaceAll(forms["plain"], "2048", "2048.0")
	forms["bare numbers"] = strings.NewReplacer("{ value =", "", "}", "").Replace(forms["plain"])
	for form, text := range forms {
		s := readSettings(t, text)
		hw, err := s.ForCycles()
		require.NoError(t, err, form)
		assert.Equal(t, Analytic(), hw, form)
		hw, err = s.ForRoofline("")
		require.NoError(t, err, form)
		assert.Equal(t, Behavior(), hw, form)
	}
}

func TestWhichSectionIsRead(t *testing.T) {
	s := readSettings(t, strings.Replace(sampleSettings(t), `active = "analytic"`, `active = "behavior"`, 1))
	hw, err := s.ForCycles()
	require.NoError(t, err)
	assert.Equal(t, Analytic(), hw)
	hw, err = s.ForUtilisation()
	require.NoError(t, err)
	assert.Equal(t, Behavior(), hw)
	hw, err = s.ForRoofline("analytic")
	require.NoError(t, err)
	assert.Equal(t, Analytic(), hw)

	s = readSettings(t, "[CONFIG]\nMLEN.value = 8\nBLEN.value = 2\nVLEN.value = 4\n[LATENCY.VECTOR_ADD_CYCLES]\nvalue = 7\ndc_lib_en = 3")
	hw, err = s.ForUtilisation()
	require.NoError(t, err)
	assert.Equal(t, []int64{8, 2, 4, 3, 1}, []int64{hw.MLEN, hw.BLEN, hw.VLEN, hw.VectorAdd, hw.VectorBasic})
	_, err = s.ForCycles()
	require.ErrorContains(t, err, "chip.toml: the section ANALYTIC is missing")
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"value = 2048", "value = 0", "ANALYTIC.CONFIG.MLEN.value is 0, want a positive integer"},
		{"value = 2048", "value = 2.5", "ANALYTIC.CONFIG.MLEN.value is 2.5"},
		{"value = 2048", `value = "2k"`, `ANALYTIC.CONFIG.MLEN.value is the text "2k"`},
		{"value = 2048", "value = 1e30", "ANALYTIC.CONFIG.MLEN.value is 1e+30"},
		{"value = 2048", "value = 2000", "ANALYTIC.CONFIG: MLEN (2000) is not a multiple of BLEN (128)"},
		{"value = 2048", "valeu = 2048", "ANALYTIC.CONFIG.MLEN has neither dc_lib_en nor value"},
		{"value = 2048", "value = = 2048", "toml: line 7"},
		{"CONFIG.BLEN", "CONFIG.BLEM", "ANALYTIC.CONFIG.BLEN is missing"},
		{"dc_lib_en = 1", "dc_lib_en = -1", "ANALYTIC.LATENCY.VECTOR_ADD_CYCLES.dc_lib_en is -1"},
		{`"analytic"`, `"fast"`, `MODE.active: unknown mode "fast"`},
		{"active", strings.Repeat("a.", maxKeyParts) + "a", "too many nested tables"},
		{"# Both", strings.Repeat("#", maxDocument), "larger than the limit of 256 KiB"},
	} {
		s, err := ReadSettings(write(t, "chip.toml", strings.Replace(sampleSettings(t), c.old, c.replacement, 1)))
		if err == nil {
			_, err = s.ForUtilisation()
		}
		require.ErrorContains(t, err, "chip.toml: "+c.want)
	}
}

const sampleConfig = `{
  "architectures": ["LlamaForCausalLM"],
  "hidden_size": 4096,
  "intermediate_size": 14336,
  "num_attention_heads": 32,
  "num_hidden_layers": 32,
  "num_key_value_heads": 8,
  "rms_norm_eps": 1e-05,
  "rope_scaling": {"factor": 8.0},
  "vocab_size": 128256
}
`

func TestModelHoweverSaved(t *testing.T) {
	forms := savings(t, sampleConfig)
	forms["decimal point"] = strings.Replace(sampleConfig, "4096", "4096.0", 1)
	forms["multimodal"] = `{"hidden_size": 7, "text_config": ` + sampleConfig + `}`
	for form, text := range forms {
		m, err := ReadModel(write(t, "config.json", text))
		require.NoError(t, err, form)
		assert.Equal(t, Models()["llama-3.1-8b"], m, form)
	}

	m, err := ReadModel(write(t, "config.json",
		`{"d_model": 4096, "n_heads": 32, "n_kv_heads": null, "mlp_hidden_size": 12288, "n_layers": 32, "vocab_size": 126464}`))
	require.NoError(t, err)
	assert.Equal(t, Models()["llada-8b"], m)
}

func TestBadModels(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"4096", "-1", ": hidden_size is -1, want a positive integer"},
		{"4096", "99999999999999999999", ": hidden_size is 1e+20"},
		{"4096", "[4096]", ": hidden_size is a list"},
		{"4096", "null", ": hidden_size is missing"},
		{"4096", "16", ": num_attention_heads (32) is greater than hidden_size (16)"},
		{"4096,", "4096,,", ":3: invalid character ','"},
		{sampleConfig, sampleConfig + "{}", ":12: invalid character '{' after top-level value"},
		{sampleConfig, "[]", ": want a JSON object"},
		{sampleConfig, "", ":1: unexpected end of JSON input"},
	} {
		_, err := ReadModel(write(t, "config.json", strings.Replace(sampleConfig, c.old, c.replacement, 1)))
		require.ErrorContains(t, err, "config.json"+c.want)
	}
	_, err := ReadModel(write(t, "config.json", strings.Replace(sampleConfig, "4096", strings.Repeat("[", 20000), 1)))
	require.Error(t, err)
	assert.Regexp(t, `config.json:3: .*exceeded max depth`, err.Error(), "releases of Go word it differently")
}

func TestReadSimulation(t *testing.T) {
	const log = "building\nHBM Statistics - Bytes read: 106496, Bytes written: 0\nSimulation completed. Latency 156099.5ns\n"
	for form, text := range savings(t, log) {
		sim, err := ReadSimulation(write(t, "sim.log", text))
		require.NoError(t, err, form)
		assert.Equal(t, Simulation{Latency: 156099.5, BytesRead: 106496}, sim, form)
	}
	for _, c := range []struct{ old, replacement, want string }{
		{"completed", "aborted", `no line like "Simulation completed.`},
		{"read", "red", `no line like "Bytes read`},
		{"106496", "106,496", `Bytes read is "106,496"`},
		{"106496", "0", "bytes read is 0"},
		{"156099.5", "156,099", `Latency is "156,099"`},
	} {
		_, err := ReadSimulation(write(t, "sim.log", strings.Replace(log, c.old, c.replacement, 1)))
		require.ErrorContains(t, err, "sim.log: "+c.want)
	}
}
