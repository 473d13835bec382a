/** The options of `createTools`. */
export interface ToolsOptions {
    /** The folder that the tools work in. Default: the working directory. */
    cwd?: string | null | undefined;
    /** Offer only `read`, `grep`, `glob` and `find`. `fetch` is left out, as any file could leave through it. Default: false. */
    readOnly?: boolean | null | undefined;
    /** The names of the tools to offer. With `readOnly`, they may be any that cannot write. Default: all. */
    only?: readonly string[] | null | undefined;
    /** The most characters of text in one result, from 200. Default: 30,000. */
    maxOutputChars?: number | null | undefined;
    /** Folders outside `cwd` that the file tools may use too. Default: none. */
    allowFolders?: readonly string[] | null | undefined;
    /** Loopback, private or link-local addresses that `fetch` may reach, such as `127.0.0.1` or `10.0.0.0/8`. Default: none. */
    allowAddresses?: readonly string[] | null | undefined;
    /** Gives the IP addresses of a host name, for `fetch`. Default: the system's resolver. */
    resolveHost?: ((hostname: string) => Promise<readonly string[]> | readonly string[]) | null | undefined;
    /** How long a call may wait. After that a command moves to the background, and a search or a wait ends. Default: 45,000. */
    maxWaitMs?: number | null | undefined;
    /** The path of the bash, 3.2 or later, for `bash`, `job` and `terminal`. Default: `bash` on `PATH`, or on Windows Git's. */
    shell?: string | null | undefined;
    /** Give `bash` and `terminal` what the user's own terminal has. Default: true. */
    userEnvironment?: boolean | null | undefined;
    /**
     * The folder outside `cwd` that stores checkpoints for `changes` and `undo`, true for the default one, or false for none.
     * Default: in the user's state folder; but where `cwd` is a home or a root, commands then run without checkpoints.
     */
    checkpoints?: string | boolean | null | undefined;
}
/** A piece of a result, as in MCP. An image's `data` is Base64. */
export type ToolContent = {
    type: "text";
    text: string;
} | {
    type: "image";
    data: string;
    mimeType: string;
};
/** What a tool returns, as in MCP. */
export interface ToolResult {
    /** One text, and after it an image if there is one. */
    content: ToolContent[];
    /** The call failed, and the text says what to try next. */
    isError: boolean;
}
/** How a long call is getting on. */
export interface ToolProgress {
    /** Counts the reports of this call, from 1. */
    progress: number;
    /** Such as a command's latest line of output. */
    message: string;
}
/** The options of a tool's `call`. */
export interface ToolCallOptions {
    /** Stops the call, which then resolves with `isError`. */
    signal?: AbortSignal | null | undefined;
    /** Called up to four times a second, and at least every five seconds. What it throws is ignored. */
    onProgress?: ((progress: ToolProgress) => unknown) | null | undefined;
}
/** One tool for a model. */
export interface Tool {
    /** Such as `read` or `bash`. */
    name: string;
    /** Written for the model. */
    description: string;
    /** A JSON Schema of the input. */
    inputSchema: {
        type: "object";
        properties: Record<string, object>;
        required: string[];
    };
    /** It changes nothing. */
    readOnly: boolean;
    /** MCP's hints about what it does. */
    annotations: {
        readOnlyHint: boolean;
        destructiveHint: boolean;
        idempotentHint: boolean;
        openWorldHint: boolean;
    };
    /** Runs the tool on the model's input: an object, or the JSON of one. It never throws or rejects. */
    call(input?: unknown | null | undefined, options?: ToolCallOptions | null | undefined): Promise<ToolResult>;
}
/** The tools of one conversation. */
export interface ToolSet extends AsyncDisposable {
    /** They share a shell, jobs, terminals, and the record of what was read and changed. */
    tools: Tool[];
    /** Stops the running calls, and ends every process that the tools started. */
    close(): Promise<void>;
}
/** Makes a coding agent's tools. It starts no work until one is called, and throws on bad options. */
export declare function createTools(options?: ToolsOptions | null | undefined): ToolSet;
