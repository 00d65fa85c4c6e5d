import {
  BatchGetImageCommand,
  type DescribeImageScanFindingsResponse,
  type ImageIdentifier,
  paginateDescribeImageScanFindings,
} from '@aws-sdk/client-ecr';
import { canRun, MANIFEST_TYPES } from '../../shared/registry/content.ts';
import { ecrClientIn } from '../../shared/registry/ecr-client.ts';
import type { EcrPath } from '../../shared/registry/ecr-names.ts';

export interface Vulnerability {
  readonly id: string;
  readonly severity: string;
}

export interface Scan {
  readonly vulnerabilities: Vulnerability[];
  /** Why the list may be incomplete, with the remedy. */
  readonly gap?: string;
  /** What kept ECR from answering in full. The findings that it did give still count. */
  readonly failure?: Error;
}

interface Lookup {
  readonly repository: EcrPath;
  readonly imageId: ImageIdentifier;
  readonly signal: AbortSignal;
}

interface Index {
  manifests?: { digest: string; platform?: { os?: string } }[];
}

const ABSENT = ['ImageNotFoundException', 'RepositoryNotFoundException'];
const NO_IMAGE = 'is not in ECR; push it first';
const NO_SCAN = 'has never been scanned; scan it, or turn on scan on push';

/** What ECR knows of an image. For a multi-platform image, of every platform. It never rejects. */
export async function scanOf(lookup: Lookup): Promise<Scan> {
  const own = await readScan(lookup);
  if (!own.mayBeIndex) return own;
  try {
    const digests = await platformsOf(lookup);
    if (digests.length === 0) return own;
    const scans = await Promise.all(
      digests.map((imageDigest) => readScan({ ...lookup, imageId: { imageDigest } })),
    );
    return {
      vulnerabilities: scans.flatMap(({ vulnerabilities }) => vulnerabilities),
      gap: scans.find(({ gap }) => gap)?.gap,
      failure: scans.find(({ failure }) => failure)?.failure,
    };
  } catch (error) {
    return { vulnerabilities: [], failure: error as Error };
  }
}

/** ECR scans the images in an index, and not the index. */
async function readScan(lookup: Lookup): Promise<Scan & { mayBeIndex?: boolean }> {
  const vulnerabilities: Vulnerability[] = [];
  let first: DescribeImageScanFindingsResponse | undefined;
  try {
    for await (const page of pagesOf(lookup)) {
      first ??= page;
      vulnerabilities.push(...vulnerabilitiesIn(page));
    }
  } catch (error) {
    const failure = error as Error;
    if (ABSENT.includes(failure.name)) return { vulnerabilities, gap: NO_IMAGE };
    if (failure.name !== 'ScanNotFoundException') return { vulnerabilities, failure };
    return { vulnerabilities, gap: NO_SCAN, mayBeIndex: true };
  }
  const status = first?.imageScanStatus?.status ?? 'unknown';
  const blank = vulnerabilities.length === 0 && !first?.imageScanFindings?.imageScanCompletedAt;
  return { vulnerabilities, gap: gapOf(status), mayBeIndex: blank && status !== 'COMPLETE' };
}

function pagesOf({ repository, imageId, signal }: Lookup) {
  return paginateDescribeImageScanFindings(
    { client: ecrClientIn(repository.region), pageSize: 1000 },
    { registryId: repository.account, repositoryName: repository.path, imageId },
    { abortSignal: signal },
  );
}

/** Basic and enhanced scanning report in different lists. */
function vulnerabilitiesIn({ imageScanFindings: found }: DescribeImageScanFindingsResponse) {
  const basic = (found?.findings ?? []).map(({ name, severity }) => ({ id: name, severity }));
  const enhanced = (found?.enhancedFindings ?? [])
    .filter(({ status }) => status !== 'SUPPRESSED' && status !== 'CLOSED')
    .map(({ packageVulnerabilityDetails: details, title, severity }) => ({
      id: details?.vulnerabilityId ?? title,
      severity,
    }));
  return [...basic, ...enhanced].map(({ id = 'unnamed', severity = '' }) => ({ id, severity }));
}

function gapOf(status: string): string | undefined {
  if (status === 'COMPLETE' || status === 'ACTIVE') return undefined;
  if (status === 'PENDING' || status === 'IN_PROGRESS') {
    return 'is still being scanned; try again when the scan is complete';
  }
  return `has no usable scan (${status}); push an image that ECR can scan`;
}

async function platformsOf({ repository, imageId, signal }: Lookup): Promise<string[]> {
  const command = new BatchGetImageCommand({
    registryId: repository.account,
    repositoryName: repository.path,
    imageIds: [imageId],
    acceptedMediaTypes: MANIFEST_TYPES,
  });
  const { images } = await ecrClientIn(repository.region).send(command, { abortSignal: signal });
  const { manifests = [] }: Index = JSON.parse(images?.[0]?.imageManifest ?? '{}');
  return manifests.filter(canRun).map(({ digest }) => digest);
}
