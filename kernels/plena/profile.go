package plena

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfvet/perfvet/internal/text/textfile"
)

const (
	maxListing  = 256 << 20 // bytes of an assembly file or a log
	maxNesting  = 1024      // loops open at once
	maxWarnings = 20        // kept in a Profile
)

// A Cost is what part of a program executes.
type Cost struct {
	Instructions, Cycles int64
}

// A Part is a section of a program, or a type of instruction.
type Part struct {
	Name string
	Cost
}

func parts(names []string) []Part {
	all := make([]Part, len(names))
	for i, name := range names {
		all[i].Name = name
	}
	return all
}

// A Profile is the cost of an assembly program with its loops run in full.
type Profile struct {
	Total    Cost
	Sections []Part // every stage of a decoder layer, such as rope and ffn, then other
	Types    []Part // S, C, H, V and M, by an opcode's prefix, then other

	// Warnings holds the first 20 lines that were probably not counted as
	// their author meant, each as "file:line: message", then a count of any more.
	Warnings []string
}

// ProfileAssembly profiles the named assembly file, which may hold 256 MiB and
// nest loops 1024 deep. It takes time in proportion to the file's length,
// whatever the loop counts.
func ProfileAssembly(hw Hardware, name string) (*Profile, error) {
	text, err := textfile.Read(name, maxListing)
	if err != nil {
		return nil, err
	}
	return profile(hw, name, string(text))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func profile(hw Hardware, name, text string) (*Profile, error) {
	if err := hw.check(forProfile); err != nil {
		return nil, err
	}
	if strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s: not assembly text: it holds a NUL byte", name)
	}
	p := profiler{hw: hw, name: name, section: otherSection, nextNorm: rmsNorm1, times: 1}
	p.Sections, p.Types = parts(sectionNames[:]), parts(unitNames)
	for line := range strings.Lines(lineEnds.Replace(text)) {
		p.line++
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line[0] == ';':
			p.comment(line)
		default:
			if err := p.instruction(line); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, p.line, err)
			}
		}
	}
	for _, l := range p.loops {
		p.warn(l.line, "C_LOOP_START has no C_LOOP_END, so the loop runs to the end of the file")
	}
	if p.untold > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("and %d more", p.untold))
	}
	return &p.Profile, nil
}

// A profiler is a Profile under way.
type profiler struct {
	Profile
	hw     Hardware
	name   string
	line   int
	untold int // warnings past the limit

	section  section
	nextNorm section
	loops    []loop // open ones, outermost first
	times    count  // how often the current line runs
}

type loop struct {
	line    int
	outside count // how often its start runs
}

func (p *profiler) comment(text string) {
	section, ok := announced(text)
	switch {
	case !ok:
	case section != rmsNorm1:
		p.section = section
	case p.section != rmsNorm1 && p.section != rmsNorm2: // one norm has several comments
		p.section = p.nextNorm
		p.nextNorm = rmsNorm1 + rmsNorm2 - p.nextNorm
	}
}

func (p *profiler) instruction(text string) error {
	opcode := text
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		opcode = text[:i]
	}
	if err := p.charge(opcode); err != nil {
		return err
	}
	switch opcode {
	case "C_LOOP_START":
		if strings.Contains(text, ";") {
			p.warn(p.line, "the loop count is the last word of the line, even of a comment; put the comment on a line of its own")
		}
		words := strings.Fields(text)
		return p.openLoop(words[len(words)-1])
	case "C_LOOP_END":
		p.closeLoop()
	}
	return nil
}

func (p *profiler) charge(opcode string) error {
	unit, each := unitOf(opcode), int64(1)
	switch {
	case unit == matrixUnit, opcode == "H_PREFETCH_M":
		each = p.hw.MLEN
	case unit == vectorUnit, unit == hbmUnit:
		each = p.hw.VLEN
	case unit == otherUnit && len(opcode) > 2 && unitOf(strings.ToUpper(opcode[:2])) != otherUnit:
		p.warn(p.line, "%.40q is not in upper case, so it counts as an unknown instruction of 1 cycle", opcode)
	case unit == otherUnit && strings.ContainsFunc(opcode, notInOpcode):
		p.warn(p.line, "%.40q is no opcode, yet counts as an instruction of 1 cycle; a comment starts with a semicolon", opcode)
	}
	// No other figure of a profile exceeds its total of cycles.
	cycles := product(p.times, count(each))
	if sum(count(p.Total.Cycles), cycles).overflows() {
		return fmt.Errorf("cycles: %w", ErrOverflow)
	}
	for _, c := range [...]*Cost{&p.Total, &p.Sections[p.section].Cost, &p.Types[unit].Cost} {
		c.Instructions += int64(p.times)
		c.Cycles += int64(cycles)
	}
	return nil
}

func notInOpcode(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (p *profiler) openLoop(lastWord string) error {
	n, err := strconv.ParseInt(lastWord, 10, 64)
	switch {
	case n < 0:
		return fmt.Errorf("the loop count %.40s is negative", lastWord)
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("loop of %.40s: %w", lastWord, ErrOverflow)
	case len(p.loops) == maxNesting:
		return fmt.Errorf("loops nest deeper than the limit of %d", maxNesting)
	case err != nil:
		p.warn(p.line, "the last word of C_LOOP_START, %.40q, is not an integer, so the loop counts once", lastWord)
		n = 1
	}
	p.loops = append(p.loops, loop{line: p.line, outside: p.times})
	p.times = product(p.times, count(n))
	return nil
}

func (p *profiler) closeLoop() {
	last := len(p.loops) - 1
	if last < 0 {
		p.warn(p.line, "C_LOOP_END has no C_LOOP_START")
		return
	}
	p.times, p.loops = p.loops[last].outside, p.loops[:last]
}

func (p *profiler) warn(line int, format string, args ...any) {
	if len(p.Warnings) == maxWarnings {
		p.untold++
		return
	}
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s:%d: %s", p.name, line, fmt.Sprintf(format, args...)))
}
