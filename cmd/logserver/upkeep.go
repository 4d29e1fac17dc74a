package main

import (
	"github.com/schollz/progressbar/v3"

	"github.com/evidencelog/evidencelog/internal/cli"
	"github.com/evidencelog/evidencelog/internal/logdir"
)

// upkeepFlags are those of check, export and restore.
type upkeepFlags struct {
	Dir  string `required:"" placeholder:"D" help:"The log's folder."`
	JSON bool   `help:"Print the result as JSON."`
}

func (f *upkeepFlags) open() (*logdir.Dir, error) { return logdir.Open(f.Dir) }

// A stageBar shows the progress of one stage of work after another.
type stageBar struct {
	stage string
	bar   *progressbar.ProgressBar
}

func (s *stageBar) show(stage string, done, total uint64) {
	if stage != s.stage {
		s.clear()
		length := int64(total)
		if total == 0 {
			length = -1
		}
		s.stage, s.bar = stage, cli.Progress(stage, length)
	}
	s.bar.Set64(int64(done))
}

func (s *stageBar) clear() {
	if s.bar != nil {
		s.bar.Finish()
	}
}
