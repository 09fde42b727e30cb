swagger: 2.0
info: {title: t, version: "1"}
host: shop.example
basePath: /v1
schemes: [http, https]
consumes: [application/json, text/plain]
produces: [application/json]
securityDefinitions:
  key: {type: apiKey, in: header, name: X-Key}
security: [{key: []}]
parameters:
  id: {name: id, in: path, required: true, type: integer, minimum: "1"}
responses:
  pet: {description: ok, schema: {$ref: "#/definitions/Pet"}, headers: {ETag: {type: string}}}
definitions:
  Pet:
    type: object
    required: [name]
    properties:
      name: {type: string}
      friend: {$ref: "#/definitions/Pet"}
paths:
  /pets:
    get:
      operationId: list
      produces: [application/json, text/csv]
      parameters:
        - {name: tags, in: query, type: array, items: {type: string}}
        - {name: ids, in: query, type: array, items: {type: integer}, collectionFormat: multi}
      responses: {200: {description: ok, schema: {type: array, items: {$ref: "#/definitions/Pet"}}}}
  /pets/{id}:
    parameters: [{$ref: "#/parameters/id"}]
    put:
      operationId: set
      parameters: [{name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}]
      responses: {200: {$ref: "#/responses/pet"}}
    post:
      operationId: tag
      parameters:
        - {name: tags, in: formData, required: true, type: array, items: {type: string}, collectionFormat: pipes}
      responses: {200: {$ref: "#/definitions/Pet"}}
    patch:
      operationId: photo
      parameters: [{name: photo, in: formData, type: file}]
    delete:
      operationId: drop
      parameters: [{name: why, in: query, type: array, items: {type: string}, collectionFormat: tsv}]
