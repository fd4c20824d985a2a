// Package disk writes the small files that say what a data directory holds, so that a crash
// leaves either the old one or the new, and names damage in any file.
package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Format is the version of everything in a data directory.
const Format = 1

// DirMode keeps data private to its owner.
const DirMode = 0o700

// TempSuffix ends the name of a file that Save has not finished.
const TempSuffix = ".tmp"

// header is the first line of a saved file: the format, and the CRC-32 of the JSON that follows.
const header = "ebb format %d checksum %08x\n"

// ErrUncertain marks a Save that failed so late that the new content may be in force.
var ErrUncertain = errors.New("the change may or may not have reached the disk")

// CorruptionError reports a file that does not hold what was written to it.
type CorruptionError struct {
	Path   string
	Offset int64
	Reason string
}

func (e *CorruptionError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s", e.Path, e.Offset, e.Reason)
}

// Save replaces the file at path with content, atomically and durably.
func Save[T any](fs vfs.FS, path string, content *T) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	f, err := fs.Create(path+TempSuffix, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if _, err = f.Write(append(fmt.Appendf(nil, header, Format, crc32.ChecksumIEEE(body)), body...)); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err = fs.Rename(path+TempSuffix, path); err == nil {
		err = SyncDir(fs, fs.PathDir(path))
	}
	if err != nil {
		return fmt.Errorf("replace %s: %w: %w", path, err, ErrUncertain)
	}
	return nil
}

// Load reads what Save wrote.
func Load[T any](fs vfs.FS, path string, content *T) error {
	data, err := ReadFile(fs, path)
	if err != nil {
		return err
	}
	var (
		format   int
		checksum uint32
	)
	r := bytes.NewReader(data)
	if _, err := fmt.Fscanf(r, header, &format, &checksum); err != nil {
		return &CorruptionError{Path: path, Reason: "it has no header"}
	}
	if format != Format {
		return fmt.Errorf("%s has format %d and this version of Ebb reads format %d: use the version that wrote it", path, format, Format)
	}
	offset := len(data) - r.Len()
	if crc32.ChecksumIEEE(data[offset:]) != checksum {
		return &CorruptionError{Path: path, Offset: int64(offset), Reason: "its checksum does not match"}
	}
	return json.Unmarshal(data[offset:], content)
}

// ReadFile returns the whole of a file.
func ReadFile(fs vfs.FS, path string) (data []byte, err error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data = make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// SyncDir makes the creations, renames and removals in a directory durable.
func SyncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MakeDir creates a directory and any parents that it lacks, durably.
func MakeDir(fs vfs.FS, path string) error {
	parent := fs.PathDir(path)
	if _, err := fs.Stat(parent); err != nil && parent != path {
		if err := MakeDir(fs, parent); err != nil {
			return err
		}
	}
	if err := fs.MkdirAll(path, DirMode); err != nil {
		return err
	}
	return SyncDir(fs, parent)
}
