package cli

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker.
var version string

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print this program's version, and the controller's", Args: cobra.NoArgs}
	kube := addKubeFlags(cmd)
	clientOnly := cmd.Flags().Bool("client", false, "Ask no cluster")
	cmd.Run = func(cmd *cobra.Command, _ []string) {
		newPrinter(cmd.OutOrStdout()).linef("catalogpod %s", buildVersion())
		if *clientOnly {
			return
		}
		if !cmd.Flags().Changed("request-timeout") {
			kube.Timeout = new("3s")
		}
		switch s, err := kube.connect(cmd); {
		case errors.Is(err, errNoCluster):
		case err != nil:
			newPrinter(cmd.ErrOrStderr()).warn("the controller's version is not known: " + err.Error())
		case s.ConfigErr == nil:
			s.out.linef("controller %s", s.Config.Version)
		}
	}
	return cmd
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version // from `go install`
	}
	return version
}
