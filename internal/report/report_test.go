package report

import (
	"encoding/csv"
	"fmt"
	"image/png"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A bundle is a report's files by name.
type bundle map[string]string

// generate reports on the inputs in a new folder, and returns the folder and its files.
func generate(t *testing.T, inputs ...string) (out string, files bundle) {
	t.Helper()
	out = t.TempDir()
	_, err := Generate(t.Context(), Options{Inputs: inputs, Out: out, Warn: func(line string) { t.Log(line) }})
	require.NoError(t, err)
	files = bundle{}
	require.NoError(t, fs.WalkDir(os.DirFS(out), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(out, name))
			files[name] = string(data)
		}
		return err
	}))
	return out, files
}

// folder returns a new folder with the given files.
func folder(t *testing.T, files bundle) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

func (b bundle) csv(t *testing.T, name string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(b[name])).ReadAll()
	require.NoError(t, err, name)
	return rows
}

// links finds the targets of links, by a file's extension.
var links = map[string]*regexp.Regexp{
	".md":   regexp.MustCompile(`[^\\]\]\(([^)]*)\)`),
	".html": regexp.MustCompile(`href="([^"]*)"`),
}

// checkWhole checks that every image decodes, every table parses and every link resolves.
func (b bundle) checkWhole(t *testing.T) {
	images := 0
	for name, text := range b {
		switch path.Ext(name) {
		case ".png":
			images++
			_, err := png.Decode(strings.NewReader(text))
			require.NoError(t, err, name)
			assert.Contains(t, b[snapshot], "("+name+")")
		case ".csv":
			assert.Greater(t, len(b.csv(t, name)), 1, name)
		case ".md", ".html":
			for _, m := range links[path.Ext(name)].FindAllStringSubmatch(text, -1) {
				if anchor, ok := strings.CutPrefix(m[1], "#"); ok {
					assert.Contains(t, text, `id="`+anchor+`"`)
				} else {
					assert.Contains(t, slices.Collect(maps.Keys(b)), m[1], name)
				}
			}
		}
	}
	assert.Equal(t, images, strings.Count(b[Index], `src="data:image/png;base64,`))
	assert.Equal(t, images, strings.Count(b[Index], `src=`), "the page needs no other file")
}

// decoderSweep returns made-up results in the form of the decoder's.
func decoderSweep() string {
	var b strings.Builder
	b.WriteString("goarch: arm64\n")
	for _, cl := range []int{256, 512, 1024} {
		for _, mode := range []struct {
			name string
			tg   int
		}{{"prefill_ttft", 2}, {"decode_heavy", 256}} {
			if pp := cl - mode.tg; pp > 0 {
				b.WriteString(noted(fmt.Sprintf("BenchmarkSweep/model=m/mode=%s/cl=%d/pp=%d/tg=%d/threads=1-2 1 5 ns/op "+
					"%[3]d ttft_ms %[3]d prefill_ms %[4]d decode_ms 0.5 decode_ms_per_tok 524288 peak_rss_kb %[2]d kv_est_kb", mode.name, cl, pp, mode.tg),
					`"started":"2026-01-02T03:04:05Z","commit":"0123456789ab","profiles":["cpu.pprof"],`+
						fmt.Sprintf(`"shapes":[{"kind":"sgemm","m":%d,"n":2,"k":2,"calls":1,"flops":%d},{"kind":"sgemm","m":1,"n":2,"k":2,"calls":500,"flops":4000}]`, pp, 8*pp)))
			}
		}
	}
	return b.String()
}

func TestDecoderBundle(t *testing.T) {
	out, files := generate(t, folder(t, bundle{"llm.txt": decoderSweep(), "cpu.pprof": "\x1f\x8b\x08\x00"}))
	files.checkWhole(t)

	const header = "ts,git,arch,model,mode,cl,pp,tg,threads,ttft_ms,prefill_ms,decode_ms,decode_ms_per_tok,peak_rss_kb,kv_est_kb"
	assert.Equal(t, header+",ns/op", strings.Join(files.csv(t, "data/BenchmarkSweep.csv")[0], ","))
	assert.Equal(t, header+`,ns/op,peak_rss_mb,peak_rss_gb,kv_est_mb,kv_est_gb,runs
2026-01-02T03:04:05Z,0123456789ab,arm64,m,decode_heavy,512,256,256,1,256,256,256,0.5,524288,512,5,512,0.5,0.5,0.00048828125,1
2026-01-02T03:04:05Z,0123456789ab,arm64,m,decode_heavy,1024,768,256,1,768,768,256,0.5,524288,1024,5,512,0.5,1,0.0009765625,1
2026-01-02T03:04:05Z,0123456789ab,arm64,m,prefill_ttft,256,254,2,1,254,254,2,0.5,524288,256,5,512,0.5,0.25,0.000244140625,1
2026-01-02T03:04:05Z,0123456789ab,arm64,m,prefill_ttft,512,510,2,1,510,510,2,0.5,524288,512,5,512,0.5,0.5,0.00048828125,1
2026-01-02T03:04:05Z,0123456789ab,arm64,m,prefill_ttft,1024,1022,2,1,1022,1022,2,0.5,524288,1024,5,512,0.5,1,0.0009765625,1
`, files["data/BenchmarkSweep.summary.csv"])
	for _, unit := range strings.Split(header, ",")[9:] {
		assert.Regexp(t, ` against cl\]\(plots/BenchmarkSweep\.`+unit+`\.png\)`, files[snapshot])
	}
	assert.Contains(t, files[snapshot], "|\n| sgemm | 1 | 2 | 2 | 2,500 | 20,000 | 47.1% |\n| sgemm | 1022 |", "shapes are summed over points, largest first")
	assert.Equal(t, "\x1f\x8b\x08\x00", files["data/profiles/cpu.pprof"])

	_, again := generate(t, filepath.Join(out, allResults))
	assert.True(t, maps.Equal(files, again), "the results in a report give the same report")
}

func TestSameInputGivesSameBytes(t *testing.T) {
	shards := bundle{"a.txt": subBenchmarks("/n=1 /n=2") + "BenchmarkBad 1\n", "b.txt": subBenchmarks("/n=2 /n=4 Y")}
	here, there := folder(t, shards), folder(t, shards)
	_, want := generate(t, here)
	_, got := generate(t, filepath.Join(there, "b.txt"), filepath.Join(there, "a.txt"))
	assert.True(t, maps.Equal(want, got))
}

func TestNamesStayText(t *testing.T) {
	const name = `Benchmark<script>|[x](y)/=cmd()/../..\"x",y`
	dir := folder(t, bundle{"secret": "secret", "in/r.txt": "pkg: <script>\ncpu: =<script>\x1b\n" + noted(name+" 1 1 <script>",
		`"rerun":"a\n<script>","profiles":["../secret","missing"],"phases":[{"name":"<script>"}],`+
			`"checks":[{"check":"<script>","verdict":"\"><script>","message":"@a\n# <script>"}]`)})
	_, files := generate(t, filepath.Join(dir, "in"))
	files.checkWhole(t)

	for file := range files {
		assert.Regexp(t, `^(data/|plots/)?\w[\w.-]*$`, file)
	}
	for _, file := range []string{Index, snapshot} {
		assert.NotContains(t, files[file], "<script")
		assert.NotContains(t, files[file], "\x1b")
		assert.Contains(t, files[file], "Benchmark&lt;script&gt;")
		assert.Contains(t, files[file], "2 profiles could not be included: ../secret, missing")
	}
	assert.NotRegexp(t, `(?m)^ {0,3}([^ \n].*)?<script`, files[readme], "only inside a code block")
	assert.Equal(t, []string{"", "", `'=<script>\x1b`, "<script>", "NA", "", name, "<script>", `"><script>`, "1", "1", `'@a\n# <script>`},
		files.csv(t, allChecks)[1])
	assert.Contains(t, files.csv(t, "data/Benchmark-script-x-y.csv")[1], "'=cmd()")
}

func TestColumnsHaveDistinctNames(t *testing.T) {
	s := layOut(t, "goarch: amd64\nBenchmarkX/arch=a/n=1/n=2/runs=3 1 4 n").Sections[0]
	var rows []string
	s.writeSummary(func(fields ...string) { rows = append(rows, strings.Join(fields, ",")) })
	assert.Equal(t, []string{"ts,git,arch,arch_2,n,n_2,runs_2,n_3,runs", ",NA,amd64,a,1,2,3,4,1"}, rows)
}
