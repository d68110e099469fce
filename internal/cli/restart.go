package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/catalogpod/catalogpod/internal/cli/inspect"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restart NAME", Short: "Replace a source's pods, with no gap", Args: sourceNames(cobra.ExactArgs(1))}
	kube, timeout, wait := addKubeFlags(cmd), addTimeoutFlag(cmd), addWaitFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := kube.connect(cmd)
		if err != nil {
			return err
		}
		key := s.key(args[0])
		src, err := s.View().Read(cmd.Context(), key)
		switch {
		case err != nil:
			return err
		case src.Manager() != inspect.ManagerUs || src.Source.Kind == source.KindAddress:
			return fmt.Errorf("catalogpod does not run the pods of %s", key)
		case src.Problem != nil:
			return problemf("%s can get no new pod: %s: %s", key, src.Problem.Reason, src.Problem.Message)
		case src.Settings.Strategy == v1alpha1.StrategyRecreate:
			s.err.warn("the strategy is Recreate, so the catalog is down until the new pod is Ready")
		}

		// With nanoseconds, so that two restarts in one second are two.
		if err := s.annotate(cmd.Context(), key, v1alpha1.AnnotationRestartedAt, time.Now().UTC().Format(time.RFC3339Nano)); err != nil {
			return err
		}
		s.out.linef("%s restarted", key)
		if !*wait {
			return nil
		}
		return s.await(cmd.Context(), key, time.Now().Add(*timeout), rolledOut)
	}
	return cmd
}

func addWaitFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("wait", true, "Follow the rollout to its end")
}
