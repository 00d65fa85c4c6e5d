package admission

answer(response) := {
	"apiVersion": input.apiVersion,
	"kind": "AdmissionReview",
	"response": object.union({"uid": input.request.uid, "allowed": true}, response),
}

metadata := input.request.object.metadata

validate := answer({}) if {
	regex.match("kuku", metadata.name)
} else := answer({"allowed": false, "status": {"code": 403, "message": "bad name"}})

uses_latest if {
	some list in ["initContainers", "containers", "ephemeralContainers"]
	some container in input.request.object.spec[list]
	endswith(container.image, ":latest")
}

images := answer({}) if {
	not uses_latest
} else := answer({"allowed": false, "status": {"code": 403, "message": "bad image"}})

patch := [{"op": "add", "path": "/metadata/labels/team", "value": "platform"}]

mutate := answer({}) if {
	metadata.labels.team
} else := answer({"patchType": "JSONPatch", "patch": base64.encode(json.marshal(patch))})
