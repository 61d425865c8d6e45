package bench

import (
	"errors"
	"fmt"
	"os"

	"github.com/perfvet/perfvet/internal/run/proc"
)

// A Part is one of the two runs of a duet.
type Part struct {
	pin        string // the setting that names the processor
	hear, tell *os.File
}

// NewDuet returns the parts of two runs that share one processor and start
// their timers together. Both must be run, at once, and their timer must not be
// plain. With children set it is the processes that they start that share it.
//
// A processor's speed drifts by tens of percent within a second on a shared
// machine. In a duet the kernel alternates the sides every few milliseconds, so
// both meet the same speed, and the timer charges neither for the other's turns.
// Each side still sees every processor, so it takes the path that it takes alone.
func NewDuet(processor int, children bool) ([2]*Part, error) {
	pin := fmt.Sprint("PERFVET_PROCESSOR=", processor)
	if children {
		pin = fmt.Sprint("PERFVET_CHILD_PROCESSOR=", processor)
	}
	a, b := &Part{pin: pin}, &Part{pin: pin}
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
	cmd.Env = append(cmd.Env, "PERFVET_DUET=1", p.pin)
	cmd.ExtraFiles = []*os.File{p.hear, p.tell}
	return cmd.Start()
}

func (p *Part) close() {
	p.hear.Close()
	p.tell.Close()
}
