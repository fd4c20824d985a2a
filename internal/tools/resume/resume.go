// Package resume keeps, in a small file, how far a rewrite or a copy has got.
//
// The file only saves time: both commands can do any part of their work again without harm. So it is
// written once a second, and a crash costs at most that.
package resume

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ebbdb/ebb/internal/tools/scan"
)

const saveEvery = time.Second

// State is the progress of one job.
type State struct {
	// Job says what is being done, so that no other job takes the file for its own.
	Job string `json:"job"`
	// Left holds the ranges still to do of each table that was begun.
	Left map[string][]scan.Range `json:"left"`
	// Owed lists the tables that a copy created, and has yet to give their retention rules.
	Owed []string `json:"owed,omitempty"`

	path    string
	savedAt time.Time
}

// Open returns the state of a job, which is new if there is no file. Without a path, the file is in the
// user's cache directory, under a name made from the job.
func Open(path, job string) (*State, error) {
	if path == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w (name a file with --state)", err)
		}
		sum := sha256.Sum256([]byte(job))
		path = filepath.Join(cache, "ebb", fmt.Sprintf("%x.json", sum[:8]))
	}
	s := &State{path: path}
	switch text, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
		s.Job, s.Left = job, map[string][]scan.Range{}
	case err != nil:
		return nil, err
	case json.Unmarshal(text, s) != nil || s.Left == nil:
		return nil, fmt.Errorf("%s is not a state file: remove it, or name another with --state", path)
	case s.Job != job:
		return nil, fmt.Errorf("%s belongs to another job (%s): name another file with --state", path, s.Job)
	}
	return s, nil
}

// Path returns the name of the file.
func (s *State) Path() string { return s.path }

// Resumes reports whether some of the work will be skipped as done.
func (s *State) Resumes() bool { return len(s.Left) > 0 }

// Restart forgets which ranges are done.
func (s *State) Restart() { clear(s.Left) }

// Scan hands over the rows of a table that are not done yet, and keeps track. The key stands for the
// table, and must change if it is dropped and created again.
func (s *State) Scan(ctx context.Context, key string, scanner *scan.Scanner, handle scan.Handler) error {
	if _, begun := s.Left[key]; !begun {
		s.Left[key] = scan.Ring()
	}
	if err := s.Save(); err != nil {
		return err
	}
	err := scanner.Resume(ctx, s.Left[key], func(left []scan.Range) error {
		if s.Left[key] = left; time.Since(s.savedAt) < saveEvery {
			return nil
		}
		return s.Save()
	}, handle)
	return errors.Join(err, s.Save())
}

// Save replaces the file.
func (s *State) Save() error {
	text, err := json.Marshal(s)
	if err == nil {
		err = replaceFile(s.path, text)
	}
	if err != nil {
		return fmt.Errorf("save progress: %w (name another file with --state)", err)
	}
	s.savedAt = time.Now()
	return nil
}

func replaceFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Finish removes the file of a job that is done.
func (s *State) Finish() error {
	if err := os.Remove(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
