package testutil

import (
	"context"
	"net"

	"github.com/operator-framework/operator-registry/pkg/api"
	"google.golang.org/grpc"
)

// Catalog holds the channels of each package.
type Catalog map[string][]string

// Serve answers ListPackages and GetPackage until stop is called.
func (c Catalog) Serve(listener net.Listener, options ...grpc.ServerOption) (stop func()) {
	server := grpc.NewServer(options...)
	api.RegisterRegistryServer(server, &catalogServer{catalog: c})
	go func() { _ = server.Serve(listener) }() // it fails only once it is stopped
	return server.Stop
}

type catalogServer struct {
	api.UnimplementedRegistryServer
	catalog Catalog
}

func (s *catalogServer) ListPackages(_ *api.ListPackageRequest, stream api.Registry_ListPackagesServer) error {
	for name := range s.catalog {
		if err := stream.Send(&api.PackageName{Name: name}); err != nil {
			return err
		}
	}
	return nil
}

func (s *catalogServer) GetPackage(_ context.Context, request *api.GetPackageRequest) (*api.Package, error) {
	found := &api.Package{Name: request.GetName()}
	for _, channel := range s.catalog[found.GetName()] {
		found.Channels = append(found.Channels, &api.Channel{Name: channel})
	}
	return found, nil
}
