package plena

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func profileOf(t require.TestingT, lines ...string) *Profile {
	p, err := profile(Behavior(), "a.asm", strings.Join(lines, "\n"))
	require.NoError(t, err)
	return p
}

// drawProgram returns a program with nested loops, and the same one unrolled.
func drawProgram(t *rapid.T, depth int) (looped, unrolled []string) {
	opcodes := rapid.SampledFrom([]string{"S_ADD", "C_SET", "H_PREFETCH_M", "H_STORE_V", "V_ADD_VV", "M_MM", "NOP"})
	for range rapid.IntRange(0, 4).Draw(t, "length") {
		if depth == 0 || rapid.Bool().Draw(t, "straight") {
			op := opcodes.Draw(t, "opcode") + " gp1, gp2"
			looped, unrolled = append(looped, op), append(unrolled, op)
			continue
		}
		n := rapid.IntRange(0, 4).Draw(t, "count")
		body, flat := drawProgram(t, depth-1)
		looped = append(append(append(looped, fmt.Sprint("C_LOOP_START gp3, ", n)), body...), "C_LOOP_END gp3")
		unrolled = append(unrolled, "C_START")
		for range n {
			unrolled = append(append(unrolled, flat...), "C_END")
		}
	}
	return looped, unrolled
}

func TestProfileMatchesUnrolledProgram(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var looped, unrolled []string
		for _, h := range rapid.SliceOfN(rapid.SampledFrom(headings), 0, 6).Draw(t, "headings") {
			l, u := drawProgram(t, 3)
			looped = append(append(looped, l...), "; "+h.texts[0])
			unrolled = append(append(unrolled, u...), "; "+h.texts[0])
		}
		p := profileOf(t, looped...)
		assert.Equal(t, profileOf(t, unrolled...), p)

		for _, all := range [][]Part{p.Sections, p.Types} {
			var total Cost
			for _, c := range all {
				total = Cost{total.Instructions + c.Instructions, total.Cycles + c.Cycles}
			}
			assert.Equal(t, p.Total, total)
		}
	})
}

// A profiler that unrolled would need years for this.
func TestProfileDoesNotUnroll(t *testing.T) {
	p := profileOf(t, "C_LOOP_START a, 100000000", "C_LOOP_START b, 1000000000", "M_MM", "C_LOOP_END", "C_LOOP_END")
	assert.Equal(t, Cost{Instructions: 2e17 + 2e8 + 1, Cycles: 65e17 + 2e8 + 1}, p.Total)
}

func TestProfileCosts(t *testing.T) {
	p, err := profile(Hardware{MLEN: 1000, VLEN: 10}, "a.asm", "M_BTMM\nH_PREFETCH_M\nH_PREFETCH_V\nV_EXP_V\nS_EXP_FP\nMOV")
	require.NoError(t, err)
	assert.Equal(t, Cost{Instructions: 6, Cycles: 2022}, p.Total)
}

func TestSections(t *testing.T) {
	for _, c := range []struct {
		comments, why string
		want          section
	}{
		{"nothing known", "a program starts outside any section", otherSection},
		{"RoPE|nothing known", "other comments leave the section alone", rope},
		{"rope", "headings are case-sensitive", otherSection},
		{"FFN Gate, then im2col", "the first row of the table wins", conv2D},
		{"FFN Gate, then lm_head", "the head comes before the FFN", lmHead},
		{"FFN  Gate", "FFN alone is no heading", otherSection},
		{"RMS Norm|Normalize (rms)", "one norm has several comments", rmsNorm1},
		{"RMS Norm|RoPE|RMS Norm", "norms alternate", rmsNorm2},
		{"RMS Norm|RoPE|RMS Norm|RoPE|RMS Norm", "the next layer starts again", rmsNorm1},
	} {
		p := profileOf(t, "; "+strings.ReplaceAll(c.comments, "|", "\n; "), "NOP")
		assert.Equal(t, p.Total, p.Sections[c.want].Cost, c.why)
	}
}

func TestProfileWarnings(t *testing.T) {
	p := profileOf(t, "C_LOOP_END", "C_LOOP_START gp1, gp2", "v_add_vv", "C_LOOP_END", "", "C_LOOP_START gp1, 5", "NOP")
	assert.Equal(t, []string{
		"a.asm:1: C_LOOP_END has no C_LOOP_START",
		`a.asm:2: the last word of C_LOOP_START, "gp2", is not an integer, so the loop counts once`,
		`a.asm:3: "v_add_vv" is not in upper case, so it counts as an unknown instruction of 1 cycle`,
		"a.asm:6: C_LOOP_START has no C_LOOP_END, so the loop runs to the end of the file",
	}, p.Warnings)
	assert.Equal(t, Cost{10, 10}, p.Total)

	p = profileOf(t, strings.Repeat("C_LOOP_END\n", maxWarnings+3))
	assert.Equal(t, []string{"and 3 more"}, p.Warnings[maxWarnings:])

	p = profileOf(t, "C_LOOP_START gp1, 5 ; head 2", "C_LOOP_END")
	assert.Regexp(t, `^a\.asm:1: the loop count is the last word of the line`, strings.Join(p.Warnings, "\n"))

	for _, line := range []string{"// RoPE", "# RoPE", "```asm", "\x1b[32mM_MM\x1b[0m"} {
		assert.Regexp(t, `^a\.asm:1: ".*" is no opcode`, strings.Join(profileOf(t, line).Warnings, "\n"))
	}
}

func TestProfileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"NOP\nC_LOOP_START a, -2":                           "a.asm:2: the loop count -2 is negative",
		"C_LOOP_START a, 99999999999999999999":              "a.asm:1: loop of 99999999999999999999: count overflows",
		"C_LOOP_START a, 1000000000000000000\nNOP\nM_MM":    "a.asm:3: cycles: count overflows",
		strings.Repeat("C_LOOP_START a, 1\n", maxNesting+1): "a.asm:1025: loops nest deeper than the limit of 1024",
		"\x7fELF\x00": "a.asm: not assembly text",
	} {
		_, err := profile(Behavior(), "a.asm", text)
		require.ErrorContains(t, err, want)
	}
}

const sampleLoop = "; FFN Upsize\nC_LOOP_START gp3, %d\n  H_PREFETCH_M gp1, gp2, a1, 1, 0\n  M_MM 0, gp1, gp2\nC_LOOP_END gp3\n"

func TestAssemblyHoweverSaved(t *testing.T) {
	text := fmt.Sprintf(sampleLoop, 16)
	forms := savings(t, text)
	forms["CR"] = strings.ReplaceAll(text, "\n", "\r")
	forms["tabs"] = strings.ReplaceAll(text, " gp3, ", "\tgp3,\t")
	for form, saved := range forms {
		p, err := ProfileAssembly(Behavior(), write(t, "a.asm", saved))
		require.NoError(t, err, form)
		assert.Equal(t, profileOf(t, text), p, form)
	}
}

// BenchmarkProfileAssembly shows by ns/line that time follows the number of
// lines, and not the loop counts.
func BenchmarkProfileAssembly(b *testing.B) {
	for _, lines := range []int{10_000, 100_000, 1_000_000} {
		for _, loop := range []int{2, 1_000_000_000} {
			b.Run(fmt.Sprintf("lines=%d/loop=%d", lines, loop), func(b *testing.B) {
				name := write(b, "a.asm", strings.Repeat(fmt.Sprintf(sampleLoop, loop), lines/strings.Count(sampleLoop, "\n")))
				for b.Loop() {
					if _, err := ProfileAssembly(Behavior(), name); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
			})
		}
	}
}
