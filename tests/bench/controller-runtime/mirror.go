package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mirror keeps a Secret with the data of each ConfigMap labelled mirror=true.
var mirror = workload{
	cache: cache.Options{ByObject: map[client.Object]cache.ByObject{
		&corev1.ConfigMap{}: {Label: labels.SelectorFromSet(labels.Set{"mirror": "true"})},
	}},
	setup: func(manager ctrl.Manager, counts *progress) error {
		reconciler := counts.count(mirrorer{manager.GetClient()}.reconcile)
		return ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(reconciler)
	},
}

type mirrorer struct{ client.Client }

func (m mirrorer) reconcile(ctx context.Context, request ctrl.Request) error {
	var source corev1.ConfigMap
	if err := m.Get(ctx, request.NamespacedName, &source); err != nil {
		return client.IgnoreNotFound(err)
	}
	data := make(map[string][]byte, len(source.Data)+len(source.BinaryData))
	maps.Copy(data, source.BinaryData)
	for key, value := range source.Data {
		data[key] = []byte(value)
	}

	var existing corev1.Secret
	switch err := m.Get(ctx, request.NamespacedName, &existing); {
	case errors.IsNotFound(err):
	case err != nil:
		return err
	case !metav1.IsControlledBy(&existing, &source):
		return fmt.Errorf("the Secret belongs to something else")
	case maps.EqualFunc(existing.Data, data, bytes.Equal):
		return nil
	}

	owner := applymetav1.OwnerReference().
		WithAPIVersion("v1").WithKind("ConfigMap").WithName(source.Name).WithUID(source.UID).WithController(true)
	body, err := json.Marshal(applycorev1.Secret(source.Name, source.Namespace).WithOwnerReferences(owner).WithData(data))
	if err != nil {
		return err
	}
	// The same request as Client.Apply, which takes its reply as JSON where Patch takes protobuf.
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
	patch := client.RawPatch(types.ApplyPatchType, body)
	return m.Patch(ctx, secret, patch, client.FieldOwner("mirror"), client.ForceOwnership)
}
