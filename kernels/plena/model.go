package plena

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/perfvet/perfvet/internal/text/textfile"
)

// A Model is the shape of a transformer. Every field must be positive, with
// KVHeads <= Heads <= Hidden.
type Model struct {
	Hidden       int64 // hidden_size
	Heads        int64 // num_attention_heads
	KVHeads      int64 // num_key_value_heads
	Intermediate int64 // intermediate_size
	Layers       int64 // num_hidden_layers
	Vocabulary   int64 // vocab_size
}

// Models returns the built-in models by name.
func Models() map[string]Model {
	return map[string]Model{
		"llama-3.1-8b":   {Hidden: 4096, Heads: 32, KVHeads: 8, Intermediate: 14336, Layers: 32, Vocabulary: 128256},
		"llada-8b":       {Hidden: 4096, Heads: 32, KVHeads: 32, Intermediate: 12288, Layers: 32, Vocabulary: 126464},
		"tinyllama-1.1b": {Hidden: 2048, Heads: 32, KVHeads: 4, Intermediate: 5632, Layers: 22, Vocabulary: 32000},
		"smollm2-135m":   {Hidden: 576, Heads: 9, KVHeads: 3, Intermediate: 1536, Layers: 30, Vocabulary: 49152},
	}
}

// A dimension is a field of Model under its key in LLaMA's config.json and in LLaDA's.
type dimension struct {
	key, lladaKey string
	value         *int64
}

func (m *Model) dimensions() []dimension {
	return []dimension{
		{"hidden_size", "d_model", &m.Hidden},
		{"num_attention_heads", "n_heads", &m.Heads},
		{"num_key_value_heads", "n_kv_heads", &m.KVHeads},
		{"intermediate_size", "mlp_hidden_size", &m.Intermediate},
		{"num_hidden_layers", "n_layers", &m.Layers},
		{"vocab_size", "vocab_size", &m.Vocabulary},
	}
}

func (m Model) check() error {
	for _, d := range m.dimensions() {
		if err := positive(named{d.key, *d.value}); err != nil {
			return err
		}
	}
	switch {
	case m.Heads > m.Hidden:
		return fmt.Errorf("num_attention_heads (%d) is greater than hidden_size (%d)", m.Heads, m.Hidden)
	case m.KVHeads > m.Heads:
		return fmt.Errorf("num_key_value_heads (%d) is greater than num_attention_heads (%d)", m.KVHeads, m.Heads)
	}
	return nil
}

// ReadModel reads a Hugging Face config.json of at most 256 KiB. As in that
// library, num_key_value_heads defaults to num_attention_heads, and a
// multimodal model keeps its language model under text_config.
func ReadModel(name string) (Model, error) {
	text, err := textfile.Read(name, maxDocument)
	if err != nil {
		return Model{}, err
	}
	m, err := parseModel(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Model{}, fmt.Errorf("%s:%d: %w", name, 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	} else if err != nil {
		return Model{}, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func parseModel(text []byte) (Model, error) {
	// Unmarshal rejects trailing text, and only a Decoder keeps large integers exact.
	var raw json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil {
		return Model{}, err
	}
	var config table
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if dec.Decode(&config) != nil {
		return Model{}, errors.New("want a JSON object with hidden_size and the other keys of a config.json")
	}
	prefix := ""
	if inner := subtable(config, "text_config"); inner != nil {
		config, prefix = inner, "text_config."
	}

	var m Model
	for _, d := range m.dimensions() {
		var err error
		if v, ok := lookup(config, d.key); ok {
			*d.value, err = positiveInt(prefix+d.key, v)
		} else if v, ok := lookup(config, d.lladaKey); ok {
			*d.value, err = positiveInt(prefix+d.lladaKey, v)
		} else if d.value == &m.KVHeads {
			m.KVHeads = m.Heads
		} else {
			err = fmt.Errorf("%s is missing", prefix+d.key)
		}
		if err != nil {
			return Model{}, err
		}
	}
	return m, m.check()
}
