package cisco

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/options"
	"goproxy/internal/lazy"
)

// FolderOption names the place on the device for checkpoints and uploads.
const FolderOption = "dest_file_system"

// folderPattern takes a file system, with or without a folder on it.
var folderPattern = lazy.Regexp(`^[\w-]+:[\w./-]*$`)

var namePattern = lazy.Regexp(`^\w[\w.-]*$`)

// Folder goes before the name of each file, as in "flash:".
type Folder string

// ReadFolder returns [FolderOption].
func ReadFolder(opts *options.Reader, fallback string) Folder {
	folder := opts.Text(FolderOption, fallback)
	if !folderPattern().MatchString(folder) {
		opts.Refuse(FolderOption, errors.New("must name a file system with its colon, such as 'bootflash:'"))
	}
	if !strings.HasSuffix(folder, ":") && !strings.HasSuffix(folder, "/") {
		folder += "/"
	}
	return Folder(folder)
}

// Candidate returns the path of the file that holds a replacement while the device loads it.
func (f Folder) Candidate() string { return string(f) + "goproxy-candidate.cfg" }

// Checkpoint returns the path of a checkpoint.
func (f Folder) Checkpoint(name string) (string, error) {
	if !namePattern().MatchString(name) {
		return "", drivers.NotSent(fmt.Errorf("%q cannot be the name of a checkpoint", name))
	}
	return string(f) + name, nil
}
