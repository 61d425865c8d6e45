package plena

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxDocument bounds a settings file or a config.json. Real ones are under 10 KiB.
const maxDocument = 256 << 10

// A table is a TOML table or a JSON object, as the decoders return them.
type table = map[string]any

// lookup finds key in t, in another letter case if it must. A JSON null is
// as good as absent.
func lookup(t table, key string) (value any, ok bool) {
	if v := t[key]; v != nil {
		return v, true
	}
	for _, k := range slices.Sorted(maps.Keys(t)) {
		if strings.EqualFold(k, key) && t[k] != nil {
			return t[k], true
		}
	}
	return nil, false
}

// subtable returns the table under key, or nil if there is none.
func subtable(t table, key string) table {
	v, _ := lookup(t, key)
	sub, _ := v.(table)
	return sub
}

// positiveInt converts the decoded value of key. It takes 2048.0 for 2048.
func positiveInt(key string, value any) (int64, error) {
	var shown string
	switch v := value.(type) {
	case int64:
		return v, positive(named{key, v})
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return positiveInt(key, int64(v))
		}
		shown = fmt.Sprint(v)
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return positiveInt(key, n)
		}
		if f, err := v.Float64(); err == nil {
			return positiveInt(key, f)
		}
		shown = v.String()
	case string:
		shown = "the text " + strconv.Quote(v)
	case table:
		shown = "a table"
	case []any, []table:
		shown = "a list"
	default:
		shown = fmt.Sprint(v)
	}
	return 0, fmt.Errorf("%s is %.60s, want a positive 64-bit integer", key, shown)
}
