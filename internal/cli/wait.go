package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/cli/inspect"
)

func waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait NAME",
		Short: "Follow a source's rollout until it is Ready or stalled",
		Long: "Follow a source's rollout until it is Ready (exit 0), stalled (3) or out of time (4).\n" +
			"Unlike kubectl wait, it is right straight after an edit to an annotation or a policy.",
		Args: sourceNames(cobra.ExactArgs(1)),
	}
	kube, timeout := addKubeFlags(cmd), addTimeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := kube.connect(cmd)
		if err != nil {
			return err
		}
		return s.await(cmd.Context(), s.key(args[0]), time.Now().Add(*timeout), rolledOut)
	}
	return cmd
}

func addTimeoutFlag(cmd *cobra.Command) *time.Duration {
	// Longer than the default progressDeadline, so that a stall is reported as one.
	return cmd.Flags().Duration("timeout", 20*time.Minute, "How long to wait; 0 looks once")
}

// A goal says whether waiting is over, with an error if the goal cannot be reached.
type goal func(*inspect.Source, inspect.Verdict) (bool, error)

func rolledOut(_ *inspect.Source, verdict inspect.Verdict) (bool, error) {
	if verdict.State == inspect.StateUnmanaged {
		return true, errors.New("catalogpod does not run its pods: " + verdict.Message)
	}
	return verdict.State == inspect.StateReady, nil
}

// await prints each change in the source and its pods until the goal is reached.
func (s *session) await(ctx context.Context, key client.ObjectKey, deadline time.Time, reached goal) error {
	start, printed := time.Now(), map[string]string{}
	report := func(subject string, state any, detail string) {
		if news := fmt.Sprint(state, detail); printed[subject] != news {
			printed[subject] = news
			s.out.linef("%6s  %s: %s%s", time.Since(start).Round(time.Second), subject, state, detail)
		}
	}
	var last inspect.Verdict
	var stuck bool
	for src, err := range s.Follow(ctx, key, deadline) {
		if err != nil {
			return err
		}
		for _, pod := range src.PodSummaries() {
			report("pod "+pod.Name, pod.State, "")
		}
		last = src.Verdict()
		if done, err := reached(src, last); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		} else if report(key.String(), byState(last), ". "+last.Message); done {
			return nil
		}
		// A look is several requests, between which the controller may have acted. So it takes two.
		wasStuck := stuck
		if stuck = last.State == inspect.StateStalled && !src.Desired.MayRecover(); stuck && wasStuck {
			break
		}
	}
	if last.State == inspect.StateStalled {
		return problemf("%s is stalled: %s: %s", key, last.Reason, last.Message)
	}
	return &exitError{fmt.Errorf("out of time, with %s still %s: %s", key, last, last.Message), exitTimeout}
}
