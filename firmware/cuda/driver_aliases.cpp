// The functions of the driver API that are the runtime's under another name.

// The runtime has deprecated some that the driver API has too.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include "firmware/cuda/driver_api.h"

// The device and the context.
HEDDLE_ALIAS(cuDriverGetVersion, cudaDriverGetVersion);
HEDDLE_ALIAS(cuDeviceGetCount, cudaGetDeviceCount);
HEDDLE_ALIAS(cuDeviceGetAttribute, cudaDeviceGetAttribute);
HEDDLE_ALIAS(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId);
HEDDLE_ALIAS(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId);
HEDDLE_ALIAS(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer);
HEDDLE_ALIAS(cuCtxSetLimit, cudaDeviceSetLimit);
HEDDLE_ALIAS(cuCtxGetLimit, cudaDeviceGetLimit);
HEDDLE_ALIAS(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig);
HEDDLE_ALIAS(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig);
HEDDLE_ALIAS(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig);
HEDDLE_ALIAS(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig);
HEDDLE_ALIAS(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange);

// Memory.
HEDDLE_ALIAS(cuMemGetInfo_v2, cudaMemGetInfo);
HEDDLE_ALIAS(cuMemAllocManaged, cudaMallocManaged);
HEDDLE_ALIAS(cuMemFree_v2, cudaFree);
HEDDLE_ALIAS(cuMemAllocHost_v2, cudaMallocHost);
HEDDLE_ALIAS(cuMemHostAlloc, cudaHostAlloc);
HEDDLE_ALIAS(cuMemFreeHost, cudaFreeHost);
HEDDLE_ALIAS(cuMemHostRegister_v2, cudaHostRegister);
HEDDLE_ALIAS(cuMemHostUnregister, cudaHostUnregister);
HEDDLE_ALIAS(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer);
HEDDLE_ALIAS(cuMemHostGetFlags, cudaHostGetFlags);
HEDDLE_ALIAS(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync);
HEDDLE_ALIAS(cuMemAdvise_v2, cudaMemAdvise);
HEDDLE_ALIAS(cuStreamAttachMemAsync, cudaStreamAttachMemAsync);
HEDDLE_ALIAS(cuMemAllocAsync, cudaMallocAsync);
HEDDLE_ALIAS(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync);
HEDDLE_ALIAS(cuMemFreeAsync, cudaFreeAsync);
HEDDLE_ALIAS(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool);
HEDDLE_ALIAS(cuDeviceGetMemPool, cudaDeviceGetMemPool);
HEDDLE_ALIAS(cuDeviceSetMemPool, cudaDeviceSetMemPool);
HEDDLE_ALIAS(cuMemPoolCreate, cudaMemPoolCreate);
HEDDLE_ALIAS(cuMemPoolDestroy, cudaMemPoolDestroy);
HEDDLE_ALIAS(cuMemPoolTrimTo, cudaMemPoolTrimTo);
HEDDLE_ALIAS(cuMemPoolGetAttribute, cudaMemPoolGetAttribute);
HEDDLE_ALIAS(cuMemPoolSetAttribute, cudaMemPoolSetAttribute);
HEDDLE_ALIAS(cuMemPoolGetAccess, cudaMemPoolGetAccess);
HEDDLE_ALIAS(cuMemPoolSetAccess, cudaMemPoolSetAccess);
HEDDLE_ALIAS(cuMemPoolExportToShareableHandle, cudaMemPoolExportToShareableHandle);
HEDDLE_ALIAS(cuMemPoolImportFromShareableHandle, cudaMemPoolImportFromShareableHandle);
HEDDLE_ALIAS(cuMemPoolExportPointer, cudaMemPoolExportPointer);
HEDDLE_ALIAS(cuMemPoolImportPointer, cudaMemPoolImportPointer);
HEDDLE_ALIAS(cuIpcGetMemHandle, cudaIpcGetMemHandle);
HEDDLE_ALIAS(cuIpcOpenMemHandle, cudaIpcOpenMemHandle);
HEDDLE_ALIAS(cuIpcOpenMemHandle_v2, cudaIpcOpenMemHandle);
HEDDLE_ALIAS(cuIpcCloseMemHandle, cudaIpcCloseMemHandle);
HEDDLE_ALIAS(cuArrayDestroy, cudaFreeArray);
HEDDLE_ALIAS(cuSurfObjectGetResourceDesc, cuTexObjectGetResourceDesc);
HEDDLE_ALIAS(cuTexObjectDestroy, cudaDestroyTextureObject);
HEDDLE_ALIAS(cuSurfObjectDestroy, cudaDestroySurfaceObject);

// Streams and events.
HEDDLE_ALIAS(cuStreamCreate, cudaStreamCreateWithFlags);
HEDDLE_ALIAS(cuStreamCreateWithPriority, cudaStreamCreateWithPriority);
HEDDLE_ALIAS(cuStreamDestroy_v2, cudaStreamDestroy);
HEDDLE_ALIAS(cuStreamSynchronize, cudaStreamSynchronize);
HEDDLE_ALIAS(cuStreamQuery, cudaStreamQuery);
HEDDLE_ALIAS(cuStreamGetFlags, cudaStreamGetFlags);
HEDDLE_ALIAS(cuStreamGetPriority, cudaStreamGetPriority);
HEDDLE_ALIAS(cuStreamGetDevice, cudaStreamGetDevice);
HEDDLE_ALIAS(cuStreamGetId, cudaStreamGetId);
HEDDLE_ALIAS(cuStreamGetAttribute, cudaStreamGetAttribute);
HEDDLE_ALIAS(cuStreamSetAttribute, cudaStreamSetAttribute);
HEDDLE_ALIAS(cuStreamCopyAttributes, cudaStreamCopyAttributes);
HEDDLE_ALIAS(cuStreamWaitEvent, cudaStreamWaitEvent);
HEDDLE_ALIAS(cuStreamAddCallback, cudaStreamAddCallback);
HEDDLE_ALIAS(cuLaunchHostFunc, cudaLaunchHostFunc);
HEDDLE_ALIAS(cuEventCreate, cudaEventCreateWithFlags);
HEDDLE_ALIAS(cuEventDestroy_v2, cudaEventDestroy);
HEDDLE_ALIAS(cuEventRecord, cudaEventRecord);
HEDDLE_ALIAS(cuEventRecordWithFlags, cudaEventRecordWithFlags);
HEDDLE_ALIAS(cuEventSynchronize, cudaEventSynchronize);
HEDDLE_ALIAS(cuEventQuery, cudaEventQuery);
HEDDLE_ALIAS(cuEventElapsedTime_v2, cudaEventElapsedTime);
HEDDLE_ALIAS(cuIpcGetEventHandle, cudaIpcGetEventHandle);
HEDDLE_ALIAS(cuIpcOpenEventHandle, cudaIpcOpenEventHandle);

// Libraries and kernels.
HEDDLE_ALIAS(cuLibraryLoadData, cudaLibraryLoadData);
HEDDLE_ALIAS(cuLibraryLoadFromFile, cudaLibraryLoadFromFile);
HEDDLE_ALIAS(cuLibraryUnload, cudaLibraryUnload);
HEDDLE_ALIAS(cuLibraryGetKernel, cudaLibraryGetKernel);
HEDDLE_ALIAS(cuLibraryGetKernelCount, cudaLibraryGetKernelCount);
HEDDLE_ALIAS(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels);
HEDDLE_ALIAS(cuLibraryGetGlobal, cudaLibraryGetGlobal);
HEDDLE_ALIAS(cuLibraryGetManaged, cudaLibraryGetManaged);
HEDDLE_ALIAS(cuKernelGetFunction, cudaGetFuncBySymbol);
HEDDLE_ALIAS(cuKernelGetName, cudaFuncGetName);
HEDDLE_ALIAS(cuKernelGetParamInfo, cudaFuncGetParamInfo);
HEDDLE_ALIAS(cuFuncGetName, cudaFuncGetName);
HEDDLE_ALIAS(cuFuncGetParamInfo, cudaFuncGetParamInfo);
HEDDLE_ALIAS(cuFuncSetAttribute, cudaFuncSetAttribute);
HEDDLE_ALIAS(cuFuncSetCacheConfig, cudaFuncSetCacheConfig);
HEDDLE_ALIAS(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig);
HEDDLE_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessor,
             cudaOccupancyMaxActiveBlocksPerMultiprocessor);
HEDDLE_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
HEDDLE_ALIAS(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock);

// Capture.
HEDDLE_ALIAS(cuStreamBeginCapture_v2, cudaStreamBeginCapture);
HEDDLE_ALIAS(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph);
HEDDLE_ALIAS(cuStreamEndCapture, cudaStreamEndCapture);
HEDDLE_ALIAS(cuStreamIsCapturing, cudaStreamIsCapturing);
HEDDLE_ALIAS(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo);
HEDDLE_ALIAS(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies);
HEDDLE_ALIAS(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode);

// Graphs.
HEDDLE_ALIAS(cuGraphCreate, cudaGraphCreate);
HEDDLE_ALIAS(cuGraphClone, cudaGraphClone);
HEDDLE_ALIAS(cuGraphDestroy, cudaGraphDestroy);
HEDDLE_ALIAS(cuGraphDestroyNode, cudaGraphDestroyNode);
HEDDLE_ALIAS(cuGraphDebugDotPrint, cudaGraphDebugDotPrint);
HEDDLE_ALIAS(cuGraphGetNodes, cudaGraphGetNodes);
HEDDLE_ALIAS(cuGraphGetRootNodes, cudaGraphGetRootNodes);
HEDDLE_ALIAS(cuGraphGetEdges_v2, cudaGraphGetEdges);
HEDDLE_ALIAS(cuGraphAddDependencies_v2, cudaGraphAddDependencies);
HEDDLE_ALIAS(cuGraphRemoveDependencies_v2, cudaGraphRemoveDependencies);
HEDDLE_ALIAS(cuGraphNodeFindInClone, cudaGraphNodeFindInClone);
HEDDLE_ALIAS(cuGraphNodeGetType, cudaGraphNodeGetType);
HEDDLE_ALIAS(cuGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies);
HEDDLE_ALIAS(cuGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes);
HEDDLE_ALIAS(cuGraphAddKernelNode, cudaGraphAddKernelNode);
HEDDLE_ALIAS(cuGraphKernelNodeSetParams, cudaGraphKernelNodeSetParams);
HEDDLE_ALIAS(cuGraphExecKernelNodeSetParams, cudaGraphExecKernelNodeSetParams);
HEDDLE_ALIAS(cuGraphKernelNodeGetAttribute, cudaGraphKernelNodeGetAttribute);
HEDDLE_ALIAS(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute);
HEDDLE_ALIAS(cuGraphKernelNodeCopyAttributes, cudaGraphKernelNodeCopyAttributes);
HEDDLE_ALIAS(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams);
HEDDLE_ALIAS(cuGraphMemsetNodeSetParams, cudaGraphMemsetNodeSetParams);
HEDDLE_ALIAS(cuGraphAddHostNode, cudaGraphAddHostNode);
HEDDLE_ALIAS(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams);
HEDDLE_ALIAS(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams);
HEDDLE_ALIAS(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams);
HEDDLE_ALIAS(cuGraphAddEmptyNode, cudaGraphAddEmptyNode);
HEDDLE_ALIAS(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode);
HEDDLE_ALIAS(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph);
HEDDLE_ALIAS(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams);
HEDDLE_ALIAS(cuGraphAddEventRecordNode, cudaGraphAddEventRecordNode);
HEDDLE_ALIAS(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent);
HEDDLE_ALIAS(cuGraphEventRecordNodeSetEvent, cudaGraphEventRecordNodeSetEvent);
HEDDLE_ALIAS(cuGraphExecEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent);
HEDDLE_ALIAS(cuGraphAddEventWaitNode, cudaGraphAddEventWaitNode);
HEDDLE_ALIAS(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent);
HEDDLE_ALIAS(cuGraphEventWaitNodeSetEvent, cudaGraphEventWaitNodeSetEvent);
HEDDLE_ALIAS(cuGraphExecEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent);
HEDDLE_ALIAS(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode);
HEDDLE_ALIAS(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams);
HEDDLE_ALIAS(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode);
HEDDLE_ALIAS(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams);
HEDDLE_ALIAS(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute);
HEDDLE_ALIAS(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute);
HEDDLE_ALIAS(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim);
HEDDLE_ALIAS(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags);
HEDDLE_ALIAS(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams);
HEDDLE_ALIAS(cuGraphExecGetFlags, cudaGraphExecGetFlags);
HEDDLE_ALIAS(cuGraphExecUpdate_v2, cudaGraphExecUpdate);
HEDDLE_ALIAS(cuGraphExecDestroy, cudaGraphExecDestroy);
HEDDLE_ALIAS(cuGraphUpload, cudaGraphUpload);
HEDDLE_ALIAS(cuGraphLaunch, cudaGraphLaunch);
HEDDLE_ALIAS(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled);
HEDDLE_ALIAS(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled);
HEDDLE_ALIAS(cuUserObjectCreate, cudaUserObjectCreate);
HEDDLE_ALIAS(cuUserObjectRetain, cudaUserObjectRetain);
HEDDLE_ALIAS(cuUserObjectRelease, cudaUserObjectRelease);
HEDDLE_ALIAS(cuGraphRetainUserObject, cudaGraphRetainUserObject);
HEDDLE_ALIAS(cuGraphReleaseUserObject, cudaGraphReleaseUserObject);
