package bench

import (
	"errors"
	"os"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/proc"
)

// A Part is one of the two runs of a duet.
type Part struct {
	processor  int
	hear, tell *os.File
}

// NewDuet returns the parts of two runs that share one processor and start
// their timers together. Both must be run, at once. It needs [CorrectTimers].
//
// A processor's speed drifts by tens of percent within a second on a shared
// machine. In a duet the kernel alternates the sides every few milliseconds, so
// both meet the same speed, and the corrected timer charges neither for the
// other's turns.
func NewDuet() ([2]*Part, error) {
	processor := host.Processor()
	a, b := &Part{processor: processor}, &Part{processor: processor}
	var errA, errB error
	a.hear, b.tell, errA = os.Pipe()
	b.hear, a.tell, errB = os.Pipe()
	if err := errors.Join(errA, errB); err != nil {
		a.close()
		b.close()
		return [2]*Part{}, err
	}
	return [2]*Part{a, b}, nil
}

func (p *Part) start(cmd *proc.Cmd) error {
	defer p.close() // so that the other side stops waiting when this one exits
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "PERFVET_DUET=1")
	cmd.ExtraFiles = []*os.File{p.hear, p.tell}
	return startOn(cmd, p.processor)
}

func (p *Part) close() {
	p.hear.Close()
	p.tell.Close()
}
