package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/report/chart"
	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/report/outdir"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// layOut returns the page for some results, without drawing it.
func layOut(t *testing.T, text string) *page {
	t.Helper()
	set, err := dataset.Read(t.Context(), []string{"-"}, strings.NewReader(text), outdir.Generated)
	require.NoError(t, err)
	require.Empty(t, set.Unreadable.Named)
	return newPage("", set, group(set.Benchmarks), nil)
}

// subBenchmarks returns a result for each of the space-separated names.
func subBenchmarks(names string) string {
	var b strings.Builder
	for i, name := range strings.Fields(names) {
		fmt.Fprintf(&b, "BenchmarkX%s 1 %d ns/op\n", name, i+1)
	}
	return b.String()
}

func noted(line, fields string) string {
	return fmt.Sprintf("%s\n# perftest {\"version\":1,\"name\":%q,%s}\n", line, strings.Fields(line)[0], fields)
}

func chartOf[T chart.Chart](t *testing.T, p *page, name string) T {
	t.Helper()
	figures := p.figures()
	i := slices.IndexFunc(figures, func(f *figure) bool { return strings.HasSuffix(f.File, "."+name+".png") })
	require.GreaterOrEqual(t, i, 0, "no chart %s", name)
	return figures[i].chart.(T)
}

// texts returns a table's rows, with | between cells.
func texts(t table) []string {
	var rows []string
	for _, row := range append([][]cell{t.Head}, t.Rows...) {
		var cells []string
		for _, c := range row {
			cells = append(cells, joined(" ", c.Text, c.Detail))
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func TestAxes(t *testing.T) {
	for _, c := range []struct{ names, want, why string }{
		{"/n=1 /n=2 /n=3", "n", "even steps are linear"},
		{"/n=256 /n=512 /n=1024", "n (log2 scale)", "sizes double"},
		{"/10 /100 /1000", "n (log scale)", "a bare number is a size"},
		{"/size=1KiB /size=1MiB /size=4KiB", "size (log2 scale)", "sizes have suffixes"},
		{"/wait=1ms /wait=10ms /wait=1s", "wait (log scale)", "so have times"},
		{"/n=0 /n=1 /n=100", "n", "zero has no logarithm"},
		{"/a /a-2 /a-4", "gomaxprocs (log2 scale)", "-cpu sweeps too"},
		{"/impl=a/n=1 /impl=a/n=2 /impl=b/n=1 /impl=b/n=2", "n by impl", "words name lines"},
		{"/b=1/s=1 /b=1/s=2 /b=1/s=3 /b=2/s=1 /b=2/s=2 /b=2/s=3", "s by b; b by s", "a grid has two sweeps, the longer first"},
		{"/m=1/n=1 /m=2/n=2 /m=3/n=3", "m", "n follows from m"},
		{"/pp=1/mode=a/cl=2/tg=1 /pp=3/mode=a/cl=4/tg=1 /pp=0/mode=b/cl=2/tg=2 /pp=2/mode=b/cl=4/tg=2", "cl by mode", "pp and tg follow, wherever they stand"},
		{"/m=1/n=9 /m=2/n=3 /m=3/n=7", "", "assorted shapes are no sweep"},
		{"/sha256 /sha512", "", "words are no sweep"},
		{"/n=1", "", "one point is no sweep"},
	} {
		var got []string
		for _, s := range layOut(t, subBenchmarks(c.names)).Sections {
			for _, sw := range s.sweeps {
				got = append(got, joined(" by ", sw.along.axis().Label, strings.Join(keysOf(sw.others), ",")))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, "; "), c.why)
	}
}

func TestFreeParamsStillTellPointsApart(t *testing.T) {
	name := rapid.StringMatching(`/a=[1-3]/b=[1-3]/c=[xy]/d=[1-9]`)
	rapid.Check(t, func(rt *rapid.T) {
		names := rapid.SliceOfNDistinct(name, 1, 12, rapid.ID).Draw(rt, "names")
		s := layOut(t, subBenchmarks(strings.Join(names, " "))).Sections[0]
		assert.Len(rt, split(s.points, s.naming), len(names))
	})
}

func TestPointsAreInNaturalOrder(t *testing.T) {
	s := layOut(t, subBenchmarks("/len-10/n=10 /len-9/n=10 /len-9/n=9")).Sections[0]
	assert.Equal(t, []string{"case|n|runs|time/op", "len-9|9|1|3 ns", "len-9|10|1|2 ns", "len-10|10|1|1 ns"}, texts(s.Tables[0]))
}

func TestLinesHaveIntervals(t *testing.T) {
	p := layOut(t, "BenchmarkX/n=1 1 1000 ns/op\nBenchmarkX/n=1 1 3000 ns/op\nBenchmarkX/n=2 1 5000 ns/op\n")
	c := chartOf[chart.XY](t, p, "ns-op")
	assert.Equal(t, "time/op (µs)", c.Y.Label)
	assert.Equal(t, []chart.Point{{X: 1, Y: 2, Low: 1, High: 3}, {X: 2, Y: 5, Low: 5, High: 5}}, c.Series[0].Points)
	assert.Equal(t, "1|2|2 µs ±50%", texts(p.Sections[0].Tables[0])[1])
}

func TestUnlikeRunsAreNotPooled(t *testing.T) {
	p := layOut(t, "cpu: Fast\nBenchmarkX 1 1 ns/op\ncpu: Slow\nBenchmarkX 1 9 ns/op\n")
	assert.Len(t, p.Sections, 2)
	assert.Equal(t, []string{"the results come from 2 machines, which are shown apart: Fast, Slow"}, p.Warnings)

	p = layOut(t, "shard: 1\nBenchmarkX 1 1 ns/op\nshard: 2\nBenchmarkY 1 9 ns/op\n")
	assert.Empty(t, p.Warnings, "shards that share no benchmark have nothing to pool")

	p = layOut(t, noted("BenchmarkX 1 1 ns/op", `"commit":"111111"`)+noted("BenchmarkX 1 9 ns/op", `"commit":"222222"`))
	assert.Equal(t, []string{"runs of one benchmark differ in commit, and are shown apart"}, p.Warnings)
	assert.Equal(t, []string{"commit|runs|time/op", "111111|1|1 ns", "222222|1|9 ns"}, texts(p.Sections[0].Tables[0]))
	assert.Empty(t, p.Sections[0].sweeps, "a commit is no number")
}

func TestEpisode(t *testing.T) {
	const line = "BenchmarkTestX 1 100 ns/op 200 cold-ns/op 2 steady-ns/op 60 a-ns/op 150 a-cold-ns/op 30 b-ns/op 50 b-cold-ns/op"
	for _, text := range []string{line, noted(line+" 999 old-ns/op", `"phases":[{"name":"a"},{"name":"b"},{"name":"old","reference":true}]`)} {
		p := layOut(t, text)
		assert.Equal(t, []string{"runs|cold|warm|steady|cold ÷ steady", "1|200 ns|100 ns|2 ns|100×"}, texts(p.Sections[0].Tables[0]))
		assert.Len(t, chartOf[chart.Bars](t, p, "cold-warm-steady").Rows[0].Bars, 3)
		phases := chartOf[chart.Bars](t, p, "phases")
		assert.Equal(t, []string{"a", "b"}, phases.Series)
		assert.Equal(t, []chart.Segment{{Series: 0, Length: 150}, {Series: 1, Length: 50}}, phases.Rows[0].Bars[0].Segments)
		assert.Equal(t, []chart.Segment{{Series: 0, Length: 60}, {Series: 1, Length: 30}, {Series: chart.Rest, Length: 10}}, phases.Rows[1].Bars[0].Segments)
	}
}

func TestRatesOfPhasesAreInTheirTable(t *testing.T) {
	s := layOut(t, noted("BenchmarkX 1 10 ns/op 2 tokens/s 5 a-ns/op 4 a-tokens/s", `"phases":[{"name":"a"}]`)).Sections[0]
	assert.Equal(t, []string{"runs|time/op|tokens/s", "1|10 ns|2"}, texts(s.Tables[0]))
	assert.Equal(t, []string{"phase|warm|share of warm|tokens/s", "a|5 ns|50.0%|4"}, texts(s.Tables[1]))
}

func TestCallsHaveTheirOwnTable(t *testing.T) {
	s := layOut(t, "BenchmarkX 1 10 ns/op 8 regexp.Compile-calls/op 3 allocs/op").Sections[0]
	assert.Equal(t, []string{"runs|time/op|allocs/op", "1|10 ns|3"}, texts(s.Tables[0]))
	assert.Equal(t, []string{"regexp.Compile", "8"}, texts(s.Tables[1]))
}

func TestChartSaysWhatElseChanges(t *testing.T) {
	p := layOut(t, subBenchmarks("/h=1/s=512 /h=2/s=256"))
	assert.Equal(t, "BenchmarkX · h also sets s", chartOf[chart.XY](t, p, "ns-op").Subtitle)
}

func TestLogAxisIsInTheUnitOfItsMiddle(t *testing.T) {
	p := layOut(t, "BenchmarkX/n=1 1 10 ns/op\nBenchmarkX/n=2 1 4000000 ns/op")
	assert.Equal(t, "time/op (µs, log scale)", chartOf[chart.XY](t, p, "ns-op").Y.Label)
}

func TestNamesakesKeepTheirFilesWhateverFails(t *testing.T) {
	const run = "BenchmarkX/n=1 1 1 ns/op"
	p := layOut(t, "pkg: a/p\n"+run+"\npkg: a/q\n"+run+"\npkg: b/q\n"+noted(run, `"checks":[{"check":"C","verdict":"fail"}]`))
	var got []string
	for _, s := range p.Sections {
		got = append(got, s.pkg+" "+s.Title+" "+s.Data[0])
	}
	assert.Equal(t, []string{
		"b/q q.BenchmarkX data/q-BenchmarkX-2.csv", "a/p p.BenchmarkX data/p-BenchmarkX.csv", "a/q q.BenchmarkX data/q-BenchmarkX.csv",
	}, got)
}

func TestLongFileNameKeepsItsEnd(t *testing.T) {
	assert.Regexp(t, `^x{73}-allocs$`, namer{}.name(strings.Repeat("x", 200)+".allocs"))
}

func TestMinorChartsGiveWay(t *testing.T) {
	var text strings.Builder
	for n := 1; n <= 2; n++ {
		fmt.Fprintf(&text, "BenchmarkZ/n=%d 1 1 ns/op 1 a 1 b 1 c 1 d\n", n)
		for i := range maxFigures / 2 {
			fmt.Fprintf(&text, "BenchmarkF%d/n=%d 1 1 ns/op %[2]d B/op %[2]d allocs/op\n", i, n)
		}
	}
	p := layOut(t, text.String())
	assert.Len(t, p.figures(), maxFigures)
	assert.Len(t, p.Sections[len(p.Sections)-1].Figures, 5)
}

func TestLaterPassHidesNoFailure(t *testing.T) {
	run := func(name, verdict string) string {
		return noted(name+" 1 1 ns/op", fmt.Sprintf(`"rerun":"x","checks":[{"check":"C","verdict":%q,"message":"was %[1]s"}]`, verdict))
	}
	p := layOut(t, run("BenchmarkA", "pass")+noted("BenchmarkB/n=1 1 1 ns/op", `"rerun":"x"`)+run("BenchmarkB/n=2", "fail")+run("BenchmarkB/n=2", "pass"))
	assert.Equal(t, "4 results of 3 benchmarks; checks: 1 failed, 1 passed", p.Summary)
	assert.Equal(t, "BenchmarkB", p.Sections[0].Title, "failures come first")
	assert.Equal(t, []string{"verdict|check|evidence|rerun", "fail in 1 of 2 runs|C|was fail|x"}, texts(p.Sections[0].Checks[0]),
		"a series' check is not of its last size")
}

func TestPredictionAndRoofline(t *testing.T) {
	p := layOut(t, noted("BenchmarkX 1 1 ns/op", `"predictions":[{"metric":"M","unit":"calls","factor":2,"points":[`+
		`{"n":1,"predicted":10,"measured":20},{"n":2,"predicted":90,"measured":30},{"n":3,"predicted":5,"measured":0}]}],`+
		`"rooflines":[{"phase":"decode","peak":8e9,"bandwidth":2e9,"intensity":1,"achieved":1e9},{"peak":8e9,"bandwidth":2e9,"intensity":9,"achieved":9e9}]`))
	tables := p.Sections[0].Tables
	assert.Equal(t, []string{"M|n=1|10|20|2×|2×", "M|n=2|90|30|0.333× outside|2×", "M|n=3|5|0|0× outside|2×"}, texts(tables[1])[1:])
	assert.Equal(t, []chart.Point{{X: 10, Y: 20, Label: "n=1"}, {X: 90, Y: 30, Label: "n=2"}}, chartOf[chart.XY](t, p, "prediction-M").Series[0].Points)

	assert.Equal(t, []string{
		"decode|memory bound|1|1 GFLOP/s|2 GFLOP/s|50.0%|8 GFLOP/s|2 GB/s",
		"|compute bound|9|9 GFLOP/s|8 GFLOP/s|112.5% above the ceiling|8 GFLOP/s|2 GB/s",
	}, texts(tables[2])[1:])
	assert.Equal(t, []chart.Point{{X: 0.5, Y: 1}, {X: 4, Y: 8}, {X: 18, Y: 8}}, chartOf[chart.XY](t, p, "roofline").Guides[0].Points)
}

func TestPageSaysWhatItLeavesOut(t *testing.T) {
	var names []string
	for i := range maxSections + 1 {
		names = append(names, fmt.Sprintf("%d/a", i), fmt.Sprintf("%d/b", i))
	}
	for i := range maxRows {
		names = append(names, fmt.Sprintf("0/c%d", i))
	}
	p := layOut(t, subBenchmarks(strings.Join(names, " ")))
	assert.Len(t, p.Sections, maxSections)
	assert.Len(t, p.figures(), maxFigures)
	require.Len(t, p.Warnings, 2)
	assert.Contains(t, p.Warnings[0], "200 of 201 sections")
	assert.Contains(t, p.Warnings[1], "80 of 200 charts")
	assert.Equal(t, "These are the first 100 of 102 rows.", p.Sections[0].Tables[0].Caption)
	assert.Contains(t, chartOf[chart.Bars](t, p, "ns-op").Subtitle, "first 36 of 102 points")
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	stems := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a", "A", "a-2", "a/2", "../a", "NUL", "results", ""}))
	rapid.Check(t, func(t *rapid.T) {
		names, seen := namer{}, map[string]bool{"nul": true, "results": true}
		for _, stem := range rapid.SliceOf(stems).Draw(t, "stems") {
			name := names.name(stem)
			assert.Regexp(t, `^\w[\w-]{0,90}$`, name)
			assert.Equal(t, name, path.Base(name))
			assert.False(t, seen[strings.ToLower(name)], name)
			seen[strings.ToLower(name)] = true
		}
	})
}

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"ttft_ms n=8":               "ttft_ms n=8",
		"_a_ __b__ *c* ~d~ `e` $f$": "\\_a\\_ \\_\\_b\\_\\_ \\*c\\* \\~d\\~ \\`e\\` \\$f\\$",
		`a|b\|[c](d) <i>&lt;`:       `a\|b\\\|\[c\](d) &lt;i&gt;&amp;lt;`,
		"http://a www.b @c #1":      `http\://a www\.b \@c \#1`,
	} {
		assert.Equal(t, want, escape(text))
	}
	for _, c := range [][2]string{{"=1+1", "'=1+1"}, {" @a", "' @a"}, {"-2+3", "'-2+3"}, {"-2.5", "-2.5"}, {"\t=1", `\t=1`}, {"a=b", "a=b"}} {
		assert.Equal(t, c[1], inert(c[0]))
	}
	assert.Equal(t, `é\n\x1b\u202e\xff`, printable("é\n\x1b\u202e\xff"))
}

func TestDefaultTitle(t *testing.T) {
	for pkgs, want := range map[string]string{
		"a.com/m/x":            "Performance of x",
		"a.com/m/x a.com/m/xy": "Performance of m",
		"sort strings":         "Performance snapshot",
		"/ /a b":               "Performance snapshot",
	} {
		var families []*family
		for pkg := range strings.FieldsSeq(pkgs) {
			families = append(families, &family{familyKey: familyKey{pkg: pkg}})
		}
		assert.Equal(t, want, defaultTitle(families))
	}
}
