export interface ApiCall {
  readonly urlPath: string;
  readonly method?: 'GET' | 'POST';
  readonly data?: readonly { readonly key: string; readonly value?: unknown }[];
  readonly jmesPath?: string;
  readonly default?: unknown;
}

/** It has one source. The loader turns a `globalReference` into the `apiCall` that it stands for. */
export interface ContextEntry {
  readonly name: string;
  readonly variable?: {
    readonly value?: unknown;
    readonly jmesPath?: string;
    readonly default?: unknown;
  };
  readonly configMap?: { readonly name: string; readonly namespace?: string };
  readonly apiCall?: ApiCall;
  readonly imageRegistry?: { readonly reference: string; readonly jmesPath?: string };
  readonly globalReference?: { readonly name: string; readonly jmesPath?: string };
}
