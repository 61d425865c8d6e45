package compare

import (
	"encoding/json"
	"io"
	"math"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// A jsonOutcome starts with the fields that the lines of lint and audit have.
type jsonOutcome struct {
	Check     string `json:"check"`
	Package   string `json:"package"`
	Benchmark string `json:"benchmark"`
	Sub       string `json:"sub,omitempty"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Message   string `json:"message"`

	Verdict     Status       `json:"verdict"`
	RenamedFrom string       `json:"renamed_from,omitempty"`
	Layouts     int          `json:"layouts,omitempty"`
	DecidedBy   stats.Basis  `json:"decided_by,omitempty"`
	Improved    bool         `json:"improved,omitempty"`
	Figures     []jsonFigure `json:"figures,omitempty"`
	BaseProfile string       `json:"base_profile,omitempty"`
	HeadProfile string       `json:"head_profile,omitempty"`
	Grown       []jsonGrowth `json:"grown,omitempty"`
	GrownLines  []jsonGrowth `json:"grown_lines,omitempty"`

	BreakEven int               `json:"break_even,omitempty"`
	Findings  []finding.Finding `json:"findings,omitempty"`
}

type jsonFigure struct {
	Unit    string   `json:"unit"`
	Verdict Status   `json:"verdict"`
	Base    float64  `json:"base"`
	Head    float64  `json:"head"`
	Change  *float64 `json:"change,omitempty"` // a fraction, as are Low and High
	Low     *float64 `json:"low,omitempty"`
	High    *float64 `json:"high,omitempty"`
}

type jsonGrowth struct {
	Function string  `json:"function"`
	Unit     string  `json:"unit"`
	Base     float64 `json:"base"`
	Head     float64 `json:"head"`
	Changed  bool    `json:"changed,omitempty"`
	File     string  `json:"file,omitempty"`
	Line     int     `json:"line,omitempty"`
}

func jsonGrowths(list []Growth, unit string) (objects []jsonGrowth) {
	for _, g := range list {
		objects = append(objects, jsonGrowth{g.Function, unit, g.Base, g.Head, g.Changed, g.File, g.Line})
	}
	return objects
}

// WriteJSON writes one object a line for each benchmark, whatever its status, and for each untimed function.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, o := range r.Outcomes {
		line := jsonOutcome{
			Check: "compare", Package: o.Package, File: o.File, Line: o.Line,
			Message: strings.Join(append([]string{r.message(o)}, details(o)...), "\n"),
			Verdict: o.Status, DecidedBy: o.DecidedBy, Improved: o.Improved, RenamedFrom: o.Was, Layouts: o.Layouts,
			BreakEven: o.BreakEven, Findings: o.Findings,
		}
		line.Benchmark, line.Sub, _ = strings.Cut(o.Name, "/")
		for _, f := range o.Figures {
			figure := jsonFigure{Unit: f.Unit, Verdict: verdict(f), Base: f.Base, Head: f.Head, Change: finite(f.Change())}
			if figure.High = finite(f.High - 1); figure.High != nil {
				figure.Low = finite(f.Low - 1)
			}
			line.Figures = append(line.Figures, figure)
		}
		if e := o.Explanation; e != nil {
			line.BaseProfile, line.HeadProfile = e.BaseProfile, e.HeadProfile
			line.Grown, line.GrownLines = jsonGrowths(e.Grown, e.Unit), jsonGrowths(e.Lines, e.Unit)
		}
		if err := enc.Encode(line); err != nil {
			return err
		}
	}
	return finding.WriteJSON(w, r.untimedFindings())
}

// finite returns nil for what JSON cannot hold.
func finite(x float64) *float64 {
	if math.IsInf(x, 0) {
		return nil
	}
	return &x
}
