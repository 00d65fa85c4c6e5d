# The starter config's checks of a new Pod. `data.starter` holds the params of its entries.
package admission

import data.pod_security

pod := input.request.object

containers := array.concat(object.get(pod.spec, "initContainers", []), pod.spec.containers)

answer(response) := {
	"apiVersion": input.apiVersion,
	"kind": "AdmissionReview",
	"response": object.union({"uid": input.request.uid, "allowed": true}, response),
}

verdict(problems) := answer({}) if {
	count(problems) == 0
} else := answer({"allowed": false, "status": {"code": 403, "message": concat("\n", problems)}})

validate := verdict(((pod_security.baseline | images) | resources) | labels)

restricted := verdict(pod_security.baseline | pod_security.restricted)

mutate := answer({}) if {
	count(data.defaults.patch) == 0
} else := answer({"patchType": "JSONPatch", "patch": base64.encode(json.marshal(data.defaults.patch))})

is_under(image, prefixes) if {
	some prefix in prefixes
	startswith(image, prefix)
	substring(image, count(prefix), 1) in {"/", ":", "@", ""}
}

images contains sprintf("%s comes from another registry", [image]) if {
	some container in containers
	image := container.image
	not is_under(image, data.starter["allowed-images"].registries)
}

images contains sprintf("%s names no version", [image]) if {
	some container in containers
	image := container.image
	not contains(image, "@")
	not is_versioned(image)
}

is_versioned(image) if {
	regex.match(`:[^/]+$`, image)
	not endswith(image, ":latest")
}

resource_rules := data.starter["resource-limits"]

resources contains sprintf("%s has too much in %s.%s", [container.name, side, name]) if {
	some container in containers
	some name, most in resource_rules.max
	some side in ["requests", "limits"]
	units.parse(container.resources[side][name]) > units.parse(sprintf("%v", [most]))
}

resources contains sprintf("%s has no %s.%s", [container.name, side, name]) if {
	some container in containers
	some side, names in {"requests": resource_rules.requireRequests, "limits": resource_rules.requireLimits}
	some name in names
	object.get(container.resources, [side, name], "0") == "0"
}

labels contains sprintf("the label %s does not match %s", [key, pattern]) if {
	some key, pattern in data.starter["required-labels"].labels
	not regex.match(pattern, object.get(pod.metadata, ["labels", key], ""))
}
