package cli

import (
	"archive/zip"
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/catalogpod/catalogpod/internal/cli/inspect"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report", Short: "Write one archive for a bug report", Args: cobra.NoArgs,
		Long: "Write one archive for a bug report: sources, policies, pods, Services, events, logs and versions.\n" +
			"It reads no Secret, and blanks the values of the pods' environment variables.",
	}
	kube, selection := addKubeFlags(cmd), addSelectionFlags(cmd)
	file := cmd.Flags().String("file", "", "The new zip file, in place of catalogpod-report-TIME.zip")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := kube.connect(cmd)
		if err != nil {
			return err
		}
		sources, err := selection.list(cmd, s)
		if err != nil {
			return err
		}
		report := s.Report(cmd.Context(), selection.scope(s), sources, buildVersion())
		name := cmp.Or(*file, time.Now().UTC().Format("catalogpod-report-20060102-150405.zip"))
		if err := writeZip(name, report); err != nil {
			return err
		}
		if report["errors.txt"] != nil {
			s.err.warn("not everything could be read: errors.txt in the archive says what")
		}
		s.out.linef("%s", name)
		return nil
	}
	return cmd
}

func writeZip(name string, files inspect.Report) (err error) {
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(out)
	defer func() { err = errors.Join(err, archive.Close(), out.Close()) }()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := entry.Write(files[name]); err != nil {
			return err
		}
	}
	return nil
}
