/** How a toolset's provider authenticates. */
export enum AuthMode {
  NONE = 'none',
  API_KEY = 'api_key',
  BEARER = 'bearer',
  BASIC = 'basic',
  OAUTH2_AUTH_CODE = 'oauth2_auth_code',
  OAUTH2_PKCE = 'oauth2_pkce',
  OAUTH2_CLIENT_CREDENTIALS = 'oauth2_client_credentials',
  OAUTH2_DEVICE_CODE = 'oauth2_device_code',
  SERVICE_ACCOUNT = 'service_account',
  CUSTOM = 'custom',
}

/** What a toolset's provider can do. */
export enum ProviderCapability {
  READ = 'read',
  WRITE = 'write',
  SEARCH = 'search',
  EXPORT = 'export',
  IMPORT = 'import',
  WEBHOOKS = 'webhooks',
  STREAMING = 'streaming',
  BULK = 'bulk',
  DRY_RUN = 'dry_run',
  PAGINATION = 'pagination',
  RATE_LIMITED = 'rate_limited',
}

/**
 * Describes the service behind a toolset, as its `static metadata`. It goes into the manifest and changes no
 * behaviour.
 * @toolwright ProviderMetadata
 */
export class ProviderMetadata {
  readonly name: string;
  readonly displayName: string | undefined;
  readonly version: string | undefined;
  readonly description: string | undefined;
  readonly authModes: readonly AuthMode[];
  readonly scopes: readonly string[];
  readonly capabilities: readonly ProviderCapability[];
  readonly tags: readonly string[];
  readonly documentationUrl: string | undefined;
  readonly homepageUrl: string | undefined;

  constructor(provider: Pick<ProviderMetadata, 'name'> & Partial<ProviderMetadata>) {
    this.name = provider.name;
    this.displayName = provider.displayName;
    this.version = provider.version;
    this.description = provider.description;
    this.authModes = provider.authModes ?? [];
    this.scopes = provider.scopes ?? [];
    this.capabilities = provider.capabilities ?? [];
    this.tags = provider.tags ?? [];
    this.documentationUrl = provider.documentationUrl;
    this.homepageUrl = provider.homepageUrl;
    Object.freeze(this);
  }
}
