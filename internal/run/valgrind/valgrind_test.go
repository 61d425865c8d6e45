package valgrind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/run/symtab"
)

const output = `# callgrind format
part: 1
desc: Trigger: Client Request: first
summary: 12
fn=(1) 0x0000000000420700
0x420700 5
cfn=(2) 0x0000000000420220
calls=2 0x420220 
0x420704 503
0x420704 2
fn=(2)
0x420700 5
totals: 12
part: 2
desc: Trigger: Client Request: 
0x1 7
totals: 7
part: 3
desc: Trigger: Program termination
0x2 9
totals: 9
`

func read(t *testing.T, text string) (dumps []Dump) {
	require.NoError(t, Read(strings.NewReader(text), func(d Dump) { dumps = append(dumps, d) }))
	return dumps
}

func TestRead(t *testing.T) {
	want := []Dump{{"first", Counts{0x420700: 10, 0x420704: 2}}, {"", Counts{1: 7}}}
	assert.Equal(t, want, read(t, output))
	for end := range len(output) {
		for i, d := range read(t, output[:end]) {
			assert.Equal(t, want[i], d, "a file that is cut short gives whole regions only")
		}
	}
	assert.ErrorContains(t, Read(strings.NewReader(strings.Replace(output, "0x1 7", "0x1 +", 1)), func(Dump) {}), `"0x1 +"`)
}

func TestProfile(t *testing.T) {
	p := Lines{{Function: "f", File: "a.go", Line: 3}: 1.5, {Function: "f", File: "a.go", Line: 4}: 2, {Function: "g"}: -1}.Profile(10)
	require.NoError(t, p.CheckValid())
	require.Len(t, p.Sample, 2)
	assert.Equal(t, []int64{15}, p.Sample[0].Value)
	assert.Len(t, p.Function, 1)
}

var sink int

//go:noinline
func spin(n int) {
	for i := range n {
		sink += i
	}
}

func TestRegionsAreCountedExactly(t *testing.T) {
	if os.Getenv("COUNTED") != "" {
		spin(1e6)
		Begin()
		spin(1e5)
		End("once")
		spin(2e5)
		End("twice")
		return
	}
	tool, err := Find()
	if err != nil || testing.Short() {
		t.Skip("it needs Valgrind, and a few seconds")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	out := filepath.Join(t.TempDir(), "100%")
	args := append(tool.Args(out), self, "-test.run=^TestRegionsAreCountedExactly$")
	said, err := proc.Command(t.Context(), "", append(Env(), "COUNTED=1"), args[0], args[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", said)
	text, err := os.ReadFile(out)
	require.NoError(t, err)
	table, err := symtab.Read(self)
	require.NoError(t, err)

	spun := map[string]float64{}
	for _, d := range read(t, string(text)) {
		for place, n := range Attribute(d.Counts, table) {
			if strings.HasSuffix(place.Function, ".spin") {
				spun[d.Label] += n
			}
		}
	}
	assert.Greater(t, spun["once"], 3e5)
	assert.InEpsilon(t, 2*spun["once"], spun["twice"], 1e-4)
}
