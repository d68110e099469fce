// Release builds what is shipped: `release image` the container image, `release dist` the archives, and
// `release images` lists the images that catalog pods need. Run it from the repository's root, through make.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/catalogpod/catalogpod/pkg/render"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	if len(args) > 0 {
		switch args[0] {
		case "image":
			return runImage(ctx, args[1:], stdout)
		case "dist":
			return runDist(ctx, args[1:], stdout)
		case "images":
			defaults := render.DefaultOptions()
			_, err := fmt.Fprintf(stdout, "%s\n%s\n%s\n", defaults.OPMImage, defaults.UtilImage, defaults.ConfigMapServerImage)
			return err
		}
	}
	return errors.New("usage: release image|dist|images [flags]")
}

// writeFile also prints the file's name.
func writeFile(path string, content []byte, stdout io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	_, err := fmt.Fprintln(stdout, path)
	return err
}
