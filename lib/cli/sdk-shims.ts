// In the bundle, this takes the place of the SDK's module for Node, which loads ajv: a third of the server's code.
// The SDK needs ajv only for forms that a server asks the user to fill in, and this server has none.
export const { process } = globalThis;

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error("The server is bundled without a JSON Schema validator. See lib/cli/sdk-shims.ts.");
  }
}
