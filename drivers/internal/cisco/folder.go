package cisco

import (
	"errors"
	"strings"

	"goproxy/drivers/internal/options"
	"goproxy/internal/lazy"
)

// FolderOption names the place on the device for checkpoints and uploads.
const FolderOption = "dest_file_system"

// folderPattern takes a file system, with or without a folder on it.
var folderPattern = lazy.Regexp(`^[\w-]+:[\w./-]*$`)

// ReadFolder returns [FolderOption] as it goes before the name of a file.
func ReadFolder(opts *options.Reader, fallback string) string {
	folder := opts.Text(FolderOption, fallback)
	if !folderPattern().MatchString(folder) {
		opts.Refuse(FolderOption, errors.New("must name a file system with its colon, such as 'bootflash:'"))
	}
	if !strings.HasSuffix(folder, ":") && !strings.HasSuffix(folder, "/") {
		folder += "/"
	}
	return folder
}
